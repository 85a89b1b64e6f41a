#include "io/listen_options.h"

#include "io/settings.h"
#include "io/tls.h"

namespace weir {
namespace {

std::vector<NetworkSet> read_allow(const Settings& settings) {
  Diagnostics& diagnostics = settings.diagnostics();
  if (settings.find("allow") != nullptr && settings.list("allow").empty()) {
    diagnostics.error(settings.position_of("allow"), "'allow' must list at least one network");
  }
  std::vector<NetworkSet> networks;
  for (const YamlNode& item : settings.list("allow")) {
    const std::optional<std::string> text = read_text(item, "a network", diagnostics);
    try {
      if (text) networks.emplace_back(Value::of_text(*text));
    } catch (const std::invalid_argument&) {
      diagnostics.error(item.position,
                        "'allow' takes addresses and networks, such as 10.0.0.0/8 or fd00::/8");
    }
  }
  return networks;
}

}  // namespace

ListenOptions read_listen_options(const Settings& settings, std::string_view other_guards) {
  ListenOptions options{.allow = read_allow(settings)};
  const YamlNode* tls = settings.find("tls");
  if (tls != nullptr) options.tls = read_tls_server(*tls, settings.context());
  settings.require("listen");
  const std::optional<std::string> text = settings.text("listen");
  if (!text) return options;

  const std::optional<Address> address = parse_address(*text);
  if (!address) {
    settings.refuse("listen", "'listen' must be " + std::string(kAddressForms));
    return options;
  }
  const bool is_guarded = settings.find("allow") != nullptr || settings.find("token") != nullptr ||
                          (tls != nullptr && tls->find("client_ca") != nullptr);
  if (!address->is_loopback() && !is_guarded) {
    settings.refuse("listen",
                    "other machines can reach this address, so say which may: add, for example, "
                    "'allow: [10.0.0.0/8]'" +
                        std::string(other_guards));
  }
  options.address = *address;
  return options;
}

}  // namespace weir

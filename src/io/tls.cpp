#include "io/tls.h"

#include <fmt/core.h>

namespace weir {
namespace {

namespace ssl = boost::asio::ssl;

/// Whether the setting is there and `load` took its file.
bool load_pem(const Settings& settings, std::string_view key, std::string_view content, const auto& load) {
  const std::optional<std::filesystem::path> path = settings.input_path(key);
  if (!path) return false;
  try {
    load(path->string());
    return true;
  } catch (const boost::system::system_error& error) {
    settings.refuse(
        key, fmt::format("'{}' must be a PEM file with {} ({})", key, content, error.code().message()));
    return false;
  }
}

}  // namespace

std::shared_ptr<TlsServer> read_tls_server(const YamlNode& node, SettingsContext& context) {
  const Settings settings(node, "'tls'", context, {"cert", "key", "client_ca", "handshake_timeout"});
  auto server = std::make_shared<TlsServer>();
  server->handshake_timeout = settings.timeout("handshake_timeout").value_or(server->handshake_timeout);

  ssl::context& tls = server->context;
  SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
  // A sender that never reads would close with a ticket unread, and so reset the connection and lose lines.
  SSL_CTX_set_num_tickets(tls.native_handle(), 0);
  SSL_CTX_set_session_cache_mode(tls.native_handle(), SSL_SESS_CACHE_OFF);
  tls.set_options(SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  // Or OpenSSL would ask at the terminal.
  tls.set_password_callback([](std::size_t, ssl::context::password_purpose) { return std::string(); });

  settings.require("cert");
  settings.require("key");
  // In this order OpenSSL takes any key, so that one check finds every mismatch.
  const bool has_key = load_pem(settings, "key", "a private key that has no passphrase",
                                [&](const auto& path) { tls.use_private_key_file(path, ssl::context::pem); });
  const bool has_cert = load_pem(settings, "cert", "a certificate",
                                 [&](const auto& path) { tls.use_certificate_chain_file(path); });
  if (has_key && has_cert && SSL_CTX_check_private_key(tls.native_handle()) != 1)
    settings.refuse("key", "'key' is not the key of 'cert'");
  load_pem(settings, "client_ca", "certificates", [&](const auto& path) {
    tls.load_verify_file(path);
    tls.set_verify_mode(ssl::verify_peer | ssl::verify_fail_if_no_peer_cert);
  });
  return server;
}

}  // namespace weir

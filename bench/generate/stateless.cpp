// Streams for many rules, or large lists, that look at one event at a time.

#include <cmath>
#include <unordered_set>

#include "stream.h"

namespace weir::bench {
namespace {

constexpr Integer kServices = 100;
constexpr std::array kMethods{"GET", "POST", "PUT", "DELETE"};
constexpr std::array kResources{"orders", "users", "invoices", "search", "carts"};
constexpr Integer kVersions = 2;

/// The latency, in microseconds, that this share of requests exceeds.
Integer latency_exceeded_by(double share) { return std::llround(-20'000 * std::log(share)); }

struct FilterRule {
  std::string rules;
  std::string name;
  std::string prefix;
  Integer latency;
};
using FilterRules = std::map<std::pair<Integer, std::string>, std::vector<FilterRule>>;

/// The more rules there are, the narrower each is, so that together they fire on 1% of requests.
void add_filter_rules(Stream& stream, const std::string& rules, Integer count, FilterRules& by_equalities) {
  std::ostream& yaml = stream.start_rules(rules, "request");
  const bool names_resource = count >= 100;
  const auto routes =
      kServices * std::ssize(kMethods) * kVersions * (names_resource ? std::ssize(kResources) : 1);
  const double share = 0.01 * static_cast<double>(routes) / static_cast<double>(count);
  for (Integer i = 0; i < count; ++i) {
    const Integer service = stream.below(kServices);
    const char* method = stream.pick(kMethods);
    std::string prefix = fmt::format("/api/v{}/", 1 + stream.below(kVersions));
    if (names_resource) prefix += stream.pick(kResources);
    const FilterRule rule{rules, fmt::format("slow-{}", i), prefix,
                          latency_exceeded_by(share * (0.8 + 0.4 * stream.fraction()))};
    yaml << fmt::format(R"(  - name: {}
    when:
      - match: request
        where: service == 'svc-{}' && method == '{}' && path.startsWith('{}') && latency > {}
        as: r
    then: [{{emit: {{id: r.id, latency: r.latency}}}}]
)",
                        rule.name, service, method, prefix, rule.latency);
    // The peers write their own rules from these constants.
    stream.file(rules + ".txt") << fmt::format("{} svc-{} {} {} {}\n", rule.name, service, method, prefix,
                                               rule.latency);
    by_equalities[{service, method}].push_back(rule);
  }
}

std::string word(Stream& stream, Integer syllables) {
  std::string text;
  for (Integer i = 0; i < syllables; ++i) {
    text += stream.pick(std::string_view("bcdfghklmnprstvw"));
    text += stream.pick(std::string_view("aeiou"));
  }
  return text;
}

/// Words of five syllables. All other words are shorter, so a needle is only where it was put.
std::vector<std::string> add_text_rules(Stream& stream, Integer count,
                                        std::unordered_set<std::string>& taken) {
  std::ostream& contains = stream.start_rules(fmt::format("contains-{}", count), "log");
  std::ostream& regex = stream.start_rules(fmt::format("regex-{}", count), "log");
  std::vector<std::string> needles;
  while (std::ssize(needles) < count) {
    const std::string needle = word(stream, 5);
    if (!taken.insert(needle).second) continue;
    const auto rule = [&](const std::string& test) {
      return fmt::format(R"(  - name: {}
    when:
      - match: log
        where: message.{}
        as: l
    then: [{{emit: {{id: l.id}}}}]
)",
                         needle, test);
    };
    contains << rule(fmt::format("contains('{}')", needle));
    regex << rule(fmt::format(R"(matches('\b{}-\d+\.(exe|dll)'))", needle));
    needles.push_back(needle);
  }
  return needles;
}

}  // namespace

void filter(Stream& stream) {
  FilterRules rules;
  add_filter_rules(stream, "filter", 1000, rules);
  add_filter_rules(stream, "filter-10", 10, rules);
  add_filter_rules(stream, "filter-10000", 10'000, rules);
  while (stream.next()) {
    const Integer service = stream.below(kServices);
    const char* method = stream.pick(kMethods);
    const char* resource = stream.pick(kResources);
    const std::string path =
        fmt::format("/api/v{}/{}/{}", 1 + stream.below(kVersions), resource, stream.id() % 997);
    const Integer latency = latency_exceeded_by(stream.fraction());
    stream.write("request", fmt::format(R"("service":"svc-{}","method":"{}","path":"{}","latency":{})",
                                        service, method, path, latency));
    for (const FilterRule& rule : rules[{service, method}]) {
      if (!path.starts_with(rule.prefix) || latency <= rule.latency) continue;
      stream.expect(rule.rules, rule.name, stream.now(),
                    fmt::format(R"("id":{},"latency":{})", stream.id(), latency));
    }
  }
}

void messages(Stream& stream) {
  std::unordered_set<std::string> taken;
  const std::array needle_sets{add_text_rules(stream, 10, taken), add_text_rules(stream, 10'000, taken)};
  while (stream.next()) {
    std::string message = word(stream, 3);
    for (const std::vector<std::string>& needles : needle_sets) {
      for (int i = 0; i < 4; ++i) message += ' ' + word(stream, 1 + stream.below(4));
      if (!stream.chance(0.012)) continue;
      const std::string& needle = stream.pick(needles);
      const bool is_program = stream.chance(0.75);
      message += fmt::format(" {}-{}.{}", needle, stream.below(100), is_program ? "exe" : "txt");
      const std::string data = fmt::format(R"("id":{})", stream.id());
      stream.expect(fmt::format("contains-{}", needles.size()), needle, stream.now(), data);
      if (is_program) stream.expect(fmt::format("regex-{}", needles.size()), needle, stream.now(), data);
    }
    stream.write("log", fmt::format(R"("message":"{}")", message));
  }
}

void lists(Stream& stream) {
  // Each list holds what the numbers below `listed` give; 1% of events draw from those.
  const Integer listed = stream.events() / 3;
  const auto network = [](Integer number) { return scatter(number) << 4; };
  const auto domain = [](Integer number) {
    return fmt::format("{:x}.{}", scatter(number), std::array{"com", "net", "co.uk"}[number % 3]);
  };
  for (Integer i = 0; i < listed; ++i) {
    stream.file("values.txt") << key("usr", i) << '\n';
    stream.file("networks.txt") << ipv4(network(i)) << (i % 2 == 0 ? "/28\n" : "/30\n");
    stream.file("domains.txt") << domain(i) << '\n';
  }
  while (stream.next()) {
    const Integer number = stream.below(100 * listed);
    const auto host = static_cast<std::uint32_t>(stream.below(4));
    stream.write("lookup", fmt::format(R"("user":"{}","peer":"{}","name":"{}{}")", key("usr", number),
                                       ipv4(network(number) + host),
                                       std::array{"", "www.", "a.cdn.", "mx."}[host], domain(number)));
    if (number >= listed) continue;
    for (const char* rules : {"list-values", "list-networks", "list-domains"}) {
      stream.expect(rules, fmt::format(R"("id":{})", stream.id()));
    }
  }
}

}  // namespace weir::bench

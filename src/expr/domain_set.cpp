#include "expr/domain_set.h"

#include <algorithm>
#include <stdexcept>

#include "core/unicode.h"
#include "expr/expr.h"

namespace weir {
namespace {

/// Empty if it is a URL, a wildcard or anything else that no name could lie below.
std::string_view parse_domain(std::string_view text, Arena& arena) {
  const std::string_view domain = normalize_domain(text.substr(text.starts_with('.') ? 1 : 0), arena);
  const auto is_refused = [](unsigned char c) {
    return c <= ' ' || c == '*' || c == '/' || c == ':' || c == '@';
  };
  return std::ranges::any_of(domain, is_refused) ? std::string_view() : domain;
}

}  // namespace

std::string_view normalize_domain(std::string_view name, Arena& arena) {
  if (name.ends_with('.')) name.remove_suffix(1);
  const auto may_change = [](unsigned char c) { return (c >= 'A' && c <= 'Z') || c >= 0x80; };
  return std::ranges::any_of(name, may_change) ? to_lower(name, arena) : name;
}

std::optional<bool> domain_contains(std::string_view domain, std::string_view name, Arena& arena) {
  const std::string_view wanted = parse_domain(domain, arena);
  if (wanted.empty()) return std::nullopt;
  return any_domain_suffix(normalize_domain(name, arena),
                           [&](std::string_view suffix) { return suffix == wanted; });
}

DomainSet::DomainSet(const Value& domains) {
  domains_.reserve(one_or_many(domains).size());
  for (const Value& item : one_or_many(domains)) {
    const std::string_view domain = parse_domain(require_text(item, "a domain"), text_);
    if (domain.empty()) {
      throw std::invalid_argument(
          to_literal(item) +
          " is not a domain; write a bare name such as example.org, which covers all names below it");
    }
    domains_.insert(domain);
    longest_ = std::max(longest_, domain.size());
  }
}

bool DomainSet::matches(std::string_view name, Arena& arena) const {
  return any_domain_suffix(normalize_domain(name, arena), [this](std::string_view suffix) {
    return suffix.size() <= longest_ && domains_.contains(suffix);
  });
}

}  // namespace weir

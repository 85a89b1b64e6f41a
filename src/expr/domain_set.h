#pragma once

#include <absl/container/flat_hash_set.h>

#include <optional>
#include <string_view>

#include "core/value.h"

namespace weir {

/// In lower case and without a final dot. It points into `name` or the arena.
std::string_view normalize_domain(std::string_view name, Arena& arena);

/// Whether `test` holds for a normalized name or for what follows one of its dots.
template <class Test>
bool any_domain_suffix(std::string_view name, const Test& test) {
  while (!test(name)) {
    const std::size_t dot = name.find('.');
    if (dot == std::string_view::npos) return false;
    name.remove_prefix(dot + 1);
  }
  return true;
}

/// Whether a name is one domain or lies below it. Nothing if it is not a domain.
std::optional<bool> domain_contains(std::string_view domain, std::string_view name, Arena& arena);

/// The second argument of `inDomain`. Get it from `Constant::prepared`.
class DomainSet {
 public:
  using Domains = absl::flat_hash_set<std::string_view>;

  /// One domain or a list of them. Throws std::invalid_argument with a message for the user.
  explicit DomainSet(const Value& domains);

  bool matches(std::string_view name, Arena& arena) const;
  /// Normalized, and without a leading dot.
  const Domains& domains() const { return domains_; }

 private:
  Arena text_;
  Domains domains_;
  std::size_t longest_ = 0;
};

}  // namespace weir

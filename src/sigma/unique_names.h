#pragma once

#include <fmt/core.h>

#include <map>
#include <string>

namespace weir {

/// Gives out each name once.
class UniqueNames {
 public:
  void reserve(const std::string& name) { last_numbers_.try_emplace(name, 1); }
  bool is_taken(const std::string& name) const { return last_numbers_.contains(name); }

  /// The first that is free of `name`, "name (2)", "name (3)" and so on.
  std::string take(const std::string& name) {
    std::string unique = name;
    while (!last_numbers_.try_emplace(unique, 1).second)
      unique = fmt::format("{} ({})", name, ++last_numbers_[name]);
    return unique;
  }

 private:
  std::map<std::string, int> last_numbers_;  ///< For each name that is taken, the last number tried after it.
};

}  // namespace weir

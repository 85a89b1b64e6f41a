#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "weir/engine.h"

// What a reload deals in, with one engine or with the units of a Kafka group.

namespace weir {

/// By entity type, a hash of all that decides its rows; 0 for none.
using TableDigests = std::map<std::string, std::uint64_t>;

struct ReloadChange {
  std::optional<Reload> reload;  ///< None if the rules are the same.
  std::size_t tables = 0;        ///< How many were loaded.
  Duration pause = 0;            ///< For how long input waited for those.
};

}  // namespace weir

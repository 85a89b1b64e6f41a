#pragma once

#include <array>
#include <string_view>

namespace weir {

struct RecordPart {
  std::string_view name;
  bool is_map = false;
};

/// The keys that a record may have, in the order that they are written.
inline constexpr auto kRecordParts = std::to_array<RecordPart>(
    {{"rule"}, {"time"}, {"id"}, {"message"}, {"labels", true}, {"cleared"}, {"data", true}});

}  // namespace weir

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/time_text.h"
#include "core/value.h"

namespace weir {

/// Lines for people about how `records` (JSON lines) differ from those expected; none if they do not.
/// An expected `time` is read in `format`, or in the default one.
std::vector<std::string> compare_records(std::span<const OwnedValue> expected, std::string_view records,
                                         const TimeFormat& format);

}  // namespace weir

#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string_view>

namespace weir {

/// UTC, an offset such as +01:00, or a name in the system's zone database such as Europe/Paris.
/// Throws std::invalid_argument with a message for the user.
absl::TimeZone load_time_zone(std::string_view name);

/// The seconds east of UTC that Z, UTC, GMT, +01:00, +0100 or +01 stands for.
std::optional<int> parse_utc_offset(std::string_view text);

}  // namespace weir

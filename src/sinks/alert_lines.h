#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

// What waits for an alertmanager sink. An event rule's record is as it is. A state rule's also has `match`
// and `run`, and at the end of its match comes again with `ceased`.

namespace weir {

inline constexpr std::size_t kMaxFiringBytes = std::size_t{256} << 20;
inline constexpr std::string_view kTooManyAlerts =
    "too many alerts are firing, so a new one will end by itself";

enum class MatchNews : std::uint8_t {
  firing,
  firing_unwatched,  ///< Its end will not be reported.
  ceased,
};

/// `record` has its newline.
void write_match_line(std::string_view record, std::uint64_t match, MatchNews news, std::string& out);
/// Of a line for any sink, the part that is the same in every run.
std::string_view without_run(std::string_view line);

/// What one of those lines means to Alertmanager.
struct Alert {
  std::string match;  ///< The same for all lines of a match. Empty for an event rule.
  bool ceased = false;
  /// If not, nothing may say when it ceases. Each run starts by repeating the alerts that it watches.
  bool is_of_this_run = false;
  std::string labels;  ///< A JSON object, as is the next. Empty if the line has no record.
  std::string annotations;
  Time starts_at = 0;
};

/// `data_labels` are the paths in `data` that become labels.
Alert read_alert(const Value& line, const std::vector<std::string>& data_labels, Arena& arena);

/// Appends it as the v2 API takes it.
void write_alert(const Alert& alert, Time ends_at, std::string& out);

}  // namespace weir

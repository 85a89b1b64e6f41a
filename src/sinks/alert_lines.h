#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

// What waits for an alertmanager sink. An event rule's record is as it is. A state rule's also has `match`
// and `run`, and the end of its match is a line with `ceased`.

namespace weir {

/// `line` is a record, with its newline. `match` is 0 for an event rule.
void write_firing_line(std::string_view line, std::uint64_t match, std::string& out);
void write_ceased_line(std::string_view rule, std::uint64_t match, std::string& out);

/// What one of those lines means to Alertmanager.
struct Alert {
  std::string match;  ///< The same for all lines of a match. Empty for an event rule.
  bool ceased = false;
  /// If not, it comes from the spool of an earlier run, and no engine will say when it ceases.
  bool is_of_this_run = false;
  std::string labels;  ///< A JSON object, as is the next.
  std::string annotations;
  Time starts_at = 0;
};

/// `data_labels` are the paths in `data` that become labels.
Alert read_alert(const Value& line, const std::vector<std::string>& data_labels, Arena& arena);

/// Appends it as the v2 API takes it.
void write_alert(const Alert& alert, Time ends_at, std::string& out);

}  // namespace weir

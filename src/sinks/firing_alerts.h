#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "sinks/alert_lines.h"
#include "sinks/sink_batch.h"

namespace weir {

/// The last record of each match that is firing at an alertmanager sink, so that its alert can be kept up and
/// resolved in a later run. Its members add the lines of alert_lines.h to a batch. A copy shares the records.
class FiringAlerts {
 public:
  /// `match` is 0 for an event rule. False if there is no room, so that the alert will end by itself.
  [[nodiscard]] bool fire(const std::string& rule, std::uint64_t match, std::string_view record,
                          SinkBatch& batch);
  void cease(const std::string& rule, std::uint64_t match, SinkBatch& batch);
  void cease_all(const std::string& rule, SinkBatch& batch);
  void repeat_all(SinkBatch& batch) const;

  /// Notes that the sink is given all so far. From the first call on, later changes are kept apart.
  void settle() { unsettled_.emplace(); }
  /// Repeats those that were firing at the last `settle`.
  void repeat_settled(SinkBatch& batch, MatchNews news) const;

  /// The body of an EntryKind::firing.
  std::string save() const;
  /// Throws BadState.
  void restore(std::string_view body);

 private:
  using Matches = absl::flat_hash_map<std::uint64_t, std::shared_ptr<const std::string>>;
  using MatchesByRule = std::map<std::string, Matches>;

  static void repeat(const MatchesByRule& rules, MatchNews news, SinkBatch& batch);
  void remember(const std::string& rule, std::uint64_t match, std::string_view record);

  MatchesByRule rules_;
  /// The matches that have changed since `settle`, each with its record then, or null if it had none.
  std::optional<MatchesByRule> unsettled_;
  std::size_t bytes_ = 0;
};

}  // namespace weir

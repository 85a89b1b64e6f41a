#pragma once

#include <optional>
#include <vector>

#include "store/entries.h"
#include "store/log_writer.h"
#include "store/snapshot_file.h"
#include "weir/engine.h"

namespace weir {

/// A folder with a snapshot and the log that follows it. Snapshot N holds all that came before log file N.
/// Members fail by throwing std::runtime_error, which is a BadState if something is damaged or missing.
class StateStore {
 public:
  /// Checks the whole log before it changes anything, and then drops a torn end.
  StateStore(std::filesystem::path folder, LogWriter::OnFailure on_failure);

  LogWriter& log() { return *log_; }

  // These give what was there when it was opened, until `end_recovery`.
  /// There is no snapshot yet, so nothing that is logged would be recovered.
  bool is_new() const { return number_ == 0; }
  /// Those of the snapshot, and then those of the log.
  void read(EntryKind kind,
            const std::function<void(std::string_view name, std::string_view body)>& visit) const;
  void restore(Engine& engine);
  void end_recovery();

  /// Writes the snapshot for the last cut of the log. It takes over from the one before once `prepare` has
  /// returned. For one thread at a time.
  void save(std::string_view entries, Snapshot& engine, const std::function<void()>& prepare);
  /// Of the snapshot in force, before compression. For any thread.
  std::uint64_t snapshot_content_bytes() const { return snapshot_content_bytes_; }
  /// For any thread.
  void sample(const SampleWriter& writer) const;

 private:
  void start_afresh(const std::vector<std::uint64_t>& logs);
  std::uint64_t check_log(const std::vector<std::uint64_t>& logs);
  void remove_outdated() const;
  BadState missing(std::uint64_t number, const StoreFormat& format) const;

  std::filesystem::path folder_;
  std::uint64_t number_ = 0;  ///< Of the snapshot in force.
  std::optional<SnapshotReader> snapshot_;
  std::string notes_;             ///< The entries that are not input or batches, which are few.
  std::vector<BlockPlace> ends_;  ///< Of each log file.
  Count snapshot_content_bytes_{0};
  std::optional<LogWriter> log_;
};

}  // namespace weir

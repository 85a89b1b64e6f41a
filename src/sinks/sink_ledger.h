#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "sinks/sink_notes.h"

namespace weir {

/// Notes in the log how far a sink has got, so that a restart need not repeat what it has taken.
/// `reach` and `due` are for the sink's thread; the rest is for any.
class SinkLedger {
 public:
  /// Without a log, it only syncs the sink.
  SinkLedger(std::string name, Sink& sink, CommitLog* log) : name_(std::move(name)), sink_(sink), log_(log) {}

  /// The sink has taken all before this position.
  void reach(SinkPosition delivered);
  /// The steady time from which `settle` has something to do. It is 0 if that must come before the next
  /// write.
  Time due() const { return due_; }

  /// Syncs the sink, notes how far it had got, and gives that. Throws SinkClosed.
  SinkPosition settle(SinkPosition end);
  /// The place of the last note.
  CommitLog::Place noted_at() const { return noted_at_; }
  /// That of the note which says where the sink writes. Nothing may be written before it is synced.
  CommitLog::Place moved_at() const { return moved_at_; }

 private:
  bool has_moved(FileMark mark) const { return mark.file != noted_.file || mark.offset < noted_.offset; }

  std::string name_;
  Sink& sink_;
  CommitLog* log_;
  std::atomic<Time> due_{0};
  std::atomic<CommitLog::Place> noted_at_{0};
  std::atomic<CommitLog::Place> moved_at_{0};

  std::mutex settling_;
  std::string failure_;  ///< A sync that fails may have dropped what it held, so a later one proves nothing.

  std::mutex mutex_;  ///< Guards all below.
  SinkProgress reached_;
  FileMark noted_;
  Time unsettled_since_ = kNever;
};

}  // namespace weir

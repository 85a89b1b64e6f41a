#pragma once

#include <span>
#include <stdexcept>
#include <string_view>

// What an engine offers so that its state can outlast it. A snapshot, followed by the log entries from its
// point on, gives the same state and the same records with the same ids, at any worker count.
// docs/state-format.md has the formats.

namespace weir {

/// A snapshot or a log entry is damaged, is of a later format, or belongs to other rules.
class BadState : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The state of an engine at one point in its input. It has no checksum and is not compressed.
/// For one thread at a time. It may outlive its engine.
class Snapshot {
 public:
  virtual ~Snapshot() = default;
  /// Fills the buffer with the next bytes, and gives their number: 0 at the end. It may block.
  /// Throws std::runtime_error if the rest cannot be had, which does not harm the engine.
  virtual std::size_t read(std::span<char> buffer) = 0;
};

/// Receives all that decides an engine's results, before the engine acts on it. Calls come one at a time,
/// from the threads that call the engine and from its workers, while it holds its lock: they must be quick,
/// and must not throw or call the engine.
class InputLog {
 public:
  virtual ~InputLog() = default;
  /// One entry for Engine::replay, in two parts to be joined. `text` is empty unless the entry has input
  /// lines or rules.
  virtual void append(std::string_view head, std::string_view text) = 0;
  /// From within Engine::save: the snapshot will hold exactly the entries before this call.
  virtual void cut() = 0;
};

}  // namespace weir

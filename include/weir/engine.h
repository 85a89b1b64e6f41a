#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "weir/errors.h"
#include "weir/output.h"
#include "weir/rules.h"
#include "weir/state.h"
#include "weir/statistics.h"
#include "weir/time.h"

namespace weir {

inline constexpr std::size_t kMaxLineBytes = std::size_t{4} << 20;
inline constexpr std::size_t kMaxDepth = 128;
/// The most rejects that one confirmation carries.
inline constexpr std::size_t kMaxConfirmedRejects = 100;

struct EngineOptions {
  enum class Input : std::uint8_t {
    /// Senders are merged by watermark; what comes behind the clock is late.
    streams,
    /// Senders come one after another, and all their objects in time order. The wall clock plays no part.
    sorted_files,
  };

  Input input = Input::streams;
  unsigned workers = 1;  ///< 1 to 256.
  /// False if some sender will have an `idle` of kNever: then, from the start, only input moves the clock.
  bool follows_wall = true;
  std::uint64_t cascade = 1'000'000;
  std::size_t chunk_bytes = std::size_t{128} << 10;  ///< How much a worker parses at once.
  /// How much input may wait for order. Past it, the oldest is released early.
  std::size_t hold_bytes = std::size_t{1} << 30;
  /// How much the rules may keep, or 0 for no limit. At the limit, on streams, the rule that holds most sheds
  /// its oldest events and waits, and new entity keys are refused; with files the engine stops with
  /// OutOfMemory.
  std::size_t memory_bytes = 0;
  /// Nothing is shed or refused while state rules are paused, so a table's new rows can stand beside the old
  /// until those are pruned. The caller must know that they fit, and `flush` at both ends of the pause.
  bool pause_lifts_limit = false;
  bool report_ceased = false;  ///< Fills Records::ceased.
  /// Keeps all fields of all entities, which `save`, `restore` and `reload` need.
  bool keeps_state = false;
  /// Engines whose records go to one place need different numbers, or their ids could be the same.
  std::uint64_t id_space = 0;
  InputLog* log = nullptr;  ///< Must outlive the engine.
};

struct SenderOptions {
  std::string source;          ///< Groups statistics.
  std::string name;            ///< A peer's address or a file's path, for rejects.
  Duration reorder = kSecond;  ///< Counts as 0 if the rules name no `time`.
  Duration idle = kSecond;     ///< Or kNever.
  Duration future = 5 * kMinute;
  bool confirms = false;  ///< Whether Sender::confirm will be called, so that rejects are kept for it.
};

/// Other rules have taken over.
struct Reload {
  Rules rules;
  std::vector<std::string> afresh;   ///< Rules that are new or changed, and so start with no state.
  std::vector<std::string> removed;  ///< No Ceased comes for their matches, nor for those of changed rules.
  Duration pause = 0;                ///< For how long input waited.
};

/// One ordered stream of JSON lines: a connection, a UDP peer, a file. For one thread at a time.
/// Destroying it ends the stream; a last line needs no newline. It must not outlive its engine.
class Sender {
 public:
  virtual ~Sender() = default;

  /// Copies bytes in, split anywhere. Never blocks. `now` is the wall clock.
  virtual void send(std::string_view bytes, Time now) = 0;

  /// True if there is room for more. If not, stop reading: `resume` is called once, from any thread, when
  /// there is, unless the sender is destroyed first. Until then the sender does not count as quiet.
  /// `resume` must be quick and must not call the engine.
  [[nodiscard]] virtual bool has_room(std::function<void()> resume) = 0;

  /// Says whether input is known to be waiting, as in a queue that is being caught up with. While it is, the
  /// sender is not quiet, and holds the clock however far behind it is.
  virtual void expect_more(bool /*has_more*/) {}

  /// Ends any unfinished line. Once all that was sent is processed or held for order, a worker thread calls
  /// `done` with the rejects since the last confirmation, their lines counted from 1 since then too. It does
  /// so even if the sender is gone, but not if the engine stops first. `done` must not call the engine.
  using Confirmation = std::function<void(std::vector<Reject> first_rejects, std::uint64_t rejects)>;
  virtual void confirm(Confirmation done) = 0;
};

/// Runs a rule set on its own worker threads. It reads no clock for its results, and opens no file or socket.
/// All members are thread-safe. Destroying it abandons what `finish` has not processed.
class Engine {
 public:
  /// Fills the buffer with the next bytes, and gives their number: 0 at the end.
  using Reader = std::function<std::size_t(std::span<char>)>;

  /// `output` must outlive the engine.
  Engine(Rules rules, const EngineOptions& options, Output& output);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// A sender holds the clock from `now` until it has sent something or is quiet.
  std::unique_ptr<Sender> open(SenderOptions options, Time now);

  /// With Input::sorted_files: has the workers read one sender to its end, one call at a time, without a
  /// copy. The reader should not wait for input. Returns when all is read; throws as `flush` does, and what
  /// the reader throws.
  void read(SenderOptions options, const Reader& reader);

  /// As `open`, for the content of an entity type: each object is written as one, whatever the `where` of any
  /// type says, and has no time. The type must be among those given to Rules::load as tables.
  std::unique_ptr<Sender> open_table(std::string_view type, SenderOptions options, Time now);

  /// Removes the entities of a type that have not been written since its last `open_table`.
  void prune_table(std::string_view type);

  /// While they are paused, state rules neither fire, clear nor derive, so tables and rules can change as
  /// one. Afterwards they act on what holds then. A pause outlasts `reload` and is logged, but is in no
  /// snapshot.
  void pause_state_rules(bool is_paused);

  /// Tells the wall clock, so that quiet streams move on. Call it every few milliseconds, from the thread
  /// that sends and only when that thread has had the chance to read what is waiting.
  void tick(Time now);

  /// Waits until all that was handed in is processed or held for order. Throws what stopped the engine.
  void flush();

  /// Ends the input: processes all that is held, then moves the clock on by `advance`. Throws as `flush`.
  void finish(Duration advance = 0);

  Statistics statistics() const;

  // The rest is for streams, and needs EngineOptions::keeps_state.

  /// Has other rules take over after all that was handed in so far; senders carry on. It does nothing if
  /// their source is that of the present ones. The caller's thread prepares them, for about as long as
  /// loading took, while input goes on. Then input queues while the state is carried over, and
  /// Output::reloaded is called.
  void reload(const Rules& rules);

  /// Takes a snapshot after all that was handed in so far, input that waits for order included. Once Output
  /// has had all that comes before that point, and before it has more, a worker thread calls `taken`, which
  /// must be quick and must not call the engine. A large state is read through a forked process, so that
  /// input need not wait.
  void save(std::function<void(std::unique_ptr<Snapshot>)> taken);
  /// As `save`, for a caller that would wait anyway: a worker gives the bytes straight to `write`, with no
  /// fork and no copy, while input waits. Returns when it is done, and throws as `flush`.
  void save_in_place(const std::function<void(std::string_view)>& write);

  /// Takes over the state in a snapshot. It must be the first call, and the engine's rules must have the
  /// source of those in force when it was taken. The reader is called from one thread at a time, but not
  /// only from this one. Throws BadState, and what the reader throws.
  void restore(const Reader& snapshot);
  /// Acts on a log entry again, so Output gets its records and rejects again. The entry is not logged. It
  /// waits while the engine has no room. Throws BadState, LoadError for rules, and as `flush`.
  void replay(std::string_view entry);
  /// Carries on with a sender that was open in what was restored and replayed. Null if there is none.
  std::unique_ptr<Sender> adopt(std::string_view source, std::string_view name, Time now);
  /// Ends recovery, and with it the senders that were not adopted. The time since the last entry does not
  /// count as quiet.
  void resume(Time now);

 private:
  class Pipeline;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace weir

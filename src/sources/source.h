#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/commit_log.h"
#include "io/listen_options.h"
#include "io/samples.h"
#include "io/settings.h"
#include "sources/kafka_source.h"
#include "sources/table.h"
#include "weir/engine.h"

namespace boost::asio {
class io_context;
}

namespace weir {

/// What all sources share. It outlives them.
struct SourceContext {
  boost::asio::io_context& io;  ///< Run by the input thread, which also ticks the engine.
  Engine& engine;
  /// How many more connections they may hold between them, so that the rest of weir can still open files.
  std::shared_ptr<std::size_t> spare_descriptors;
  CommitLog* log = nullptr;  ///< Null if no state is kept.
};

/// Feeds the engine from the moment it is opened. It runs on the input thread, and is destroyed only after
/// that has stopped.
class Source {
 public:
  virtual ~Source() = default;
  /// For the log, such as "tcp 127.0.0.1:5140".
  virtual std::string describe() const = 0;
  /// Starts to drain: takes in what has already arrived, and then ends its senders.
  virtual void stop() = 0;
  virtual bool is_drained() const = 0;
  /// What it needs in a snapshot, if anything. The result packs that as the body of an EntryKind::source, on
  /// another thread, so that input need not wait.
  virtual std::function<std::string()> save() const { return {}; }
  /// Takes each such entry of earlier runs, from the snapshot and then from the log. Throws BadState.
  virtual void restore(std::string_view /*body*/) {}
  /// Adds its own metrics. Called from any thread.
  virtual void sample(const SampleWriter& writer) const = 0;
};

/// Opens a source whose settings have been checked. Throws std::runtime_error with a message for the user.
using SourceOpener = std::function<std::unique_ptr<Source>(const std::string& name, SourceContext&)>;

/// One entry of `sources`: a listener, a table or a topic. If its settings were wrong, it may be none.
struct SourceConfig {
  std::string name;
  SourceOpener open;
  std::optional<TableOptions> table;
  std::optional<KafkaSourceOptions> kafka;
};

/// Checks one entry of `sources`. Opens no socket.
SourceConfig read_source(const YamlEntry& entry, SettingsContext& context);

/// The settings of every source that listens.
struct StreamOptions {
  ListenOptions listen;
  SenderOptions sender;  ///< Without its names.
  std::string unwrap;
};

/// Reads `reorder`, `idle` and `future`.
SenderOptions read_sender_options(const Settings& settings);

/// The keys that `read_stream_options` reads, and those of one kind of source.
std::vector<std::string_view> stream_keys_and(std::vector<std::string_view> own);
StreamOptions read_stream_options(const Settings& settings, std::string_view other_guards = {});

inline constexpr std::size_t kDefaultMaxConnections = 10'000;
std::size_t read_max_connections(const Settings& settings);

/// The metric of every source that listens.
void sample_received(const SampleWriter& writer, std::uint64_t bytes);

/// Opens the sender for one peer.
std::unique_ptr<Sender> open_peer(Engine& engine, SenderOptions options, const std::string& source,
                                  const Address& peer);
/// As `open_peer`, for a peer that sends JSON lines, which it unwraps if the options say so.
std::unique_ptr<Sender> open_line_peer(Engine& engine, const StreamOptions& options,
                                       const std::string& source, const Address& peer);

}  // namespace weir

#include "sources/tcp_source.h"

#include <boost/asio/post.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "io/byte_budget.h"
#include "io/lines.h"
#include "io/listener.h"
#include "io/wall_clock.h"

namespace weir {
namespace {

/// Each read costs a wake-up and a window update, so it takes several chunks at once.
constexpr std::size_t kReadBytes = std::size_t{1} << 20;
/// While draining, what a connection may send beyond what had arrived. It covers what the peer had written
/// and its kernel still held, and it ends a peer that never pauses.
constexpr std::size_t kDrainSlackBytes = std::size_t{8} << 20;
/// For the long unfinished lines of all a source's connections.
constexpr std::size_t kLongLinesBytes = std::size_t{256} << 20;
/// Any read can end within a line, so one up to this size is never a reason to close a connection.
constexpr std::size_t kShortLineBytes = std::size_t{16} << 10;

class TcpSource final : public Source {
 public:
  TcpSource(const TcpSourceOptions& options, const std::string& name, SourceContext& context)
      : options_(options),
        name_(name),
        context_(context),
        listener_(context.io,
                  {"source '" + name + "'", options.stream.listen, options.max_connections,
                   context.spare_descriptors},
                  [this](std::shared_ptr<PeerStream> stream) { add(std::move(stream)); }) {}

  std::string describe() const override {
    return "tcp " + to_string(listener_.address()) + (options_.stream.listen.tls ? " with TLS" : "");
  }

  void stop() override {
    stopping_ = true;
    for (auto& [id, connection] : connections_) start_draining(connection);
    listener_.stop();
  }

  bool is_drained() const override { return listener_.is_drained(); }

  void sample(const SampleWriter& writer) const override {
    sample_received(writer, bytes_);
    listener_.sample(writer);
  }

 private:
  /// Handlers hold an id, so that one that comes late finds nothing.
  using ConnectionId = std::uint64_t;

  struct Connection {
    explicit Connection(std::shared_ptr<std::size_t> free_bytes) : line_share(std::move(free_bytes)) {}

    std::shared_ptr<PeerStream> stream;
    std::unique_ptr<Sender> sender;
    std::size_t line_bytes = 0;  ///< Of its unfinished line, as far as a sender keeps one.
    BudgetShare line_share;
    std::size_t drain_bytes = 0;  ///< How much more may be read, once stopping.
  };

  void add(std::shared_ptr<PeerStream> stream) {
    const ConnectionId id = next_id_++;
    auto sender = open_line_peer(context_.engine, options_.stream, name_, stream->peer());
    Connection& connection = connections_.try_emplace(id, free_line_bytes_).first->second;
    connection.stream = std::move(stream);
    connection.sender = std::move(sender);
    if (stopping_) start_draining(connection);
    wait(id, connection);
  }

  void remove(ConnectionId id) { connections_.erase(id); }

  static void start_draining(Connection& connection) {
    connection.drain_bytes = connection.stream->unread_bytes() + kDrainSlackBytes;
    connection.stream->hurry(steady_time());  // Its wait ends, in a read.
  }

  // Waiting without a buffer lets all connections share one. Each gets one read a turn.
  void wait(ConnectionId id, Connection& connection) {
    if (stopping_) return read_soon(id);
    const Time deadline = options_.timeout == kNever ? kNever : after(steady_time(), options_.timeout);
    connection.stream->await_input(deadline, [this, id](const ErrorCode& error) {
      if (error != asio::error::timed_out || stopping_) return read(id);
      warn(connections_.at(id), "it was silent for longer than 'timeout'");
      remove(id);
    });
  }

  /// From any thread.
  void read_soon(ConnectionId id) {
    asio::post(context_.io, [this, id] { read(id); });
  }

  void read(ConnectionId id) {
    const auto found = connections_.find(id);
    if (found == connections_.end()) return;
    Connection& connection = found->second;
    // Before the read, or a thousand connections could each add one past the limit.
    if (!connection.sender->has_room([this, id] { read_soon(id); })) return connection.stream->rest();

    ErrorCode error;
    const std::size_t size = connection.stream->read_now(buffer_, error);
    if (error == asio::error::would_block && !stopping_) return wait(id, connection);
    if (error) {
      if (error != asio::error::eof && error != asio::error::would_block) warn(connection, error.message());
      return remove(id);
    }
    bytes_ += size;
    connection.sender->send({buffer_.data(), size}, wall_time());
    if (!charge_unfinished_line(connection, {buffer_.data(), size})) {
      warn(connection,
           fmt::format("it has a long unfinished line, and the source already holds {} MiB of those",
                       kLongLinesBytes >> 20));
      return remove(id);
    }

    if (stopping_) {
      if (size >= connection.drain_bytes) {
        warn(connection, "it is still sending, and weir is stopping");
        return remove(id);
      }
      connection.drain_bytes -= size;
    }
    wait(id, connection);
  }

  /// False if the line that these bytes leave unfinished is long, and there is no room for it.
  static bool charge_unfinished_line(Connection& connection, std::string_view bytes) {
    const std::size_t whole = whole_lines_size(bytes);
    const std::size_t size = (whole == 0 ? connection.line_bytes : 0) + bytes.size() - whole;
    connection.line_bytes = std::min(size, kMaxLineBytes);
    return connection.line_share.resize(size > kShortLineBytes ? connection.line_bytes : 0);
  }

  void warn(const Connection& connection, std::string_view cause) {
    end_log_.warn([&] {
      return fmt::format("source '{}' lost the connection from {}: {}", name_,
                         to_string(connection.stream->peer()), cause);
    });
  }

  TcpSourceOptions options_;
  std::string name_;
  SourceContext& context_;
  std::vector<char> buffer_ = std::vector<char>(kReadBytes);
  std::shared_ptr<std::size_t> free_line_bytes_ = std::make_shared<std::size_t>(kLongLinesBytes);
  std::unordered_map<ConnectionId, Connection> connections_;
  ConnectionId next_id_ = 0;
  bool stopping_ = false;
  Count bytes_{0};
  LimitedLog end_log_;
  Listener listener_;
};

}  // namespace

SourceOpener tcp_source(TcpSourceOptions options) {
  return [options = std::move(options)](const std::string& name, SourceContext& context) {
    return std::make_unique<TcpSource>(options, name, context);
  };
}

SourceOpener read_tcp_source(const YamlNode& node, SettingsContext& context) {
  const Settings settings(node, "a tcp source", context,
                          stream_keys_and({"tls", "max_connections", "timeout"}));
  TcpSourceOptions options{.stream = read_stream_options(settings, ", or a 'client_ca' under 'tls'"),
                           .max_connections = read_max_connections(settings)};
  if (!settings.is("timeout", "never")) options.timeout = settings.timeout("timeout").value_or(kNever);
  return tcp_source(std::move(options));
}

}  // namespace weir

#include "sources/tcp_source.h"

#include <boost/asio/post.hpp>
#include <fmt/core.h>

#include <unordered_map>

#include "io/listener.h"
#include "io/wall_clock.h"

namespace weir {
namespace {

/// Each read costs a wake-up and a window update, so it takes several chunks at once.
constexpr std::size_t kReadBytes = std::size_t{1} << 20;
/// While draining, what a connection may send beyond what had arrived. It covers what the peer had written
/// and its kernel still held, and it ends a peer that never pauses.
constexpr std::size_t kDrainSlackBytes = std::size_t{8} << 20;

class TcpSource final : public Source {
 public:
  TcpSource(const TcpSourceOptions& options, const std::string& name, SourceContext& context)
      : options_(options),
        name_(name),
        context_(context),
        listener_(context.io, options.stream.listen,
                  {.name = "source '" + name + "'",
                   .has_room = [this] { return has_room(); },
                   .accept = [this](Listener::Socket socket,
                                    const Address& peer) { add(std::move(socket), peer); }}) {}

  std::string describe() const override { return "tcp " + to_string(listener_.address()); }

  void stop() override {
    stopping_ = true;
    for (auto& [id, connection] : connections_) start_draining(connection);
    listener_.stop();
  }

  bool is_drained() const override { return !listener_.is_open() && connections_.empty(); }

  void sample(const SampleWriter& writer) const override {
    sample_traffic(writer, bytes_, listener_.refused());
    writer.gauge("weir_tcp_connections", open_, "Open connections.");
    writer.counter("weir_tcp_accept_delays_total", listener_.delays(),
                   "Times that a connection had to wait for room or for a file descriptor.");
  }

 private:
  /// Handlers hold an id, so that one that comes late finds nothing.
  using ConnectionId = std::uint64_t;

  struct Connection {
    Address peer;
    Listener::Socket socket;
    std::unique_ptr<Sender> sender;
    std::size_t drain_bytes = 0;  ///< How much more may be read, once stopping.
  };

  bool has_room() const { return open_ < options_.max_connections && context_.spare_descriptors > 0; }

  void add(Listener::Socket socket, const Address& peer) {
    socket.non_blocking(true);
    const ConnectionId id = next_id_++;
    auto sender = open_peer(context_.engine, options_.stream.sender, name_, peer);
    Connection& connection =
        connections_.emplace(id, Connection{peer, std::move(socket), std::move(sender)}).first->second;
    ++open_;
    --context_.spare_descriptors;
    if (stopping_) start_draining(connection);
    wait(id, connection);
  }

  void remove(ConnectionId id) {
    connections_.erase(id);
    --open_;
    ++context_.spare_descriptors;
  }

  static void start_draining(Connection& connection) {
    ErrorCode ignored;
    connection.drain_bytes = connection.socket.available(ignored) + kDrainSlackBytes;
    connection.socket.cancel();  // Its wait ends, in a read.
  }

  // Waiting without a buffer lets all connections share one. Each gets one read a turn.
  void wait(ConnectionId id, Connection& connection) {
    if (stopping_) return read_soon(id);
    connection.socket.async_wait(asio::socket_base::wait_read, [this, id](const ErrorCode&) { read(id); });
  }

  /// From any thread.
  void read_soon(ConnectionId id) {
    asio::post(context_.io, [this, id] { read(id); });
  }

  void read(ConnectionId id) {
    const auto found = connections_.find(id);
    if (found == connections_.end()) return;
    Connection& connection = found->second;

    ErrorCode error;
    const std::size_t size = connection.socket.read_some(asio::buffer(buffer_), error);
    if (error == asio::error::would_block && !stopping_) return wait(id, connection);
    if (error) {
      if (error != asio::error::eof && error != asio::error::would_block) warn(connection, error.message());
      return remove(id);
    }
    bytes_ += size;
    connection.sender->send({buffer_.data(), size}, wall_time());

    if (stopping_) {
      if (size >= connection.drain_bytes) {
        warn(connection, "it is still sending, and weir is stopping");
        return remove(id);
      }
      connection.drain_bytes -= size;
    }
    if (connection.sender->has_room([this, id] { read_soon(id); })) wait(id, connection);
  }

  void warn(const Connection& connection, std::string_view cause) {
    end_log_.warn([&] {
      return fmt::format("source '{}' lost the connection from {}: {}", name_, to_string(connection.peer),
                         cause);
    });
  }

  TcpSourceOptions options_;
  std::string name_;
  SourceContext& context_;
  std::vector<char> buffer_ = std::vector<char>(kReadBytes);
  std::unordered_map<ConnectionId, Connection> connections_;
  ConnectionId next_id_ = 0;
  bool stopping_ = false;
  Count open_{0};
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
  const Settings settings(node, "a tcp source", context, stream_keys_and({"max_connections"}),
                          {"tls", "unwrap"});
  TcpSourceOptions options{.stream = read_stream_options(settings)};
  options.max_connections =
      settings.integer("max_connections", 1, 1'000'000).value_or(options.max_connections);
  return tcp_source(std::move(options));
}

}  // namespace weir

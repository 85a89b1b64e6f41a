#include "sources/udp_source.h"

#include <absl/container/flat_hash_map.h>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/core.h>
#include <linux/sock_diag.h>

#include <list>

#include "io/log.h"
#include "io/peer_filter.h"
#include "io/wall_clock.h"
#include "sources/datagram_batch.h"

namespace weir {
namespace {

constexpr std::chrono::milliseconds kSweepInterval{500};
/// A peer is forgotten after this much silence, or after its source's `idle` if that is longer.
constexpr Duration kPeerLifetime = kMinute;
/// The least that the kernel charges a socket's buffer for one datagram, beyond its bytes.
constexpr std::size_t kDatagramOverheadBytes = 256;

class UdpSource final : public Source {
 public:
  UdpSource(const UdpSourceOptions& options, std::string name, SourceContext& context)
      : options_(options),
        name_(std::move(name)),
        context_(context),
        socket_(context.io),
        sweep_timer_(context.io),
        batch_(options.max_datagram_bytes) {
    bind_socket(socket_, options.stream.listen.address,
                asio::socket_base::receive_buffer_size(static_cast<int>(options.receive_buffer_bytes)));
    wait();
    schedule_sweep();
  }

  std::string describe() const override {
    asio::socket_base::receive_buffer_size granted;
    socket_.get_option(granted);
    return fmt::format("udp {} with a receive buffer of {} KiB",
                       to_string(address_of(socket_.local_endpoint())), granted.value() >> 10);
  }

  void stop() override {
    // No more than the buffer can hold now, so that a peer that never pauses cannot keep weir running.
    drain_bytes_ = socket_memory()[SK_MEMINFO_RMEM_ALLOC];
    socket_.cancel();  // Its wait ends, in a read.
  }

  bool is_drained() const override { return !socket_.is_open(); }

  void sample(const SampleWriter& writer) const override {
    sample_received(writer, bytes_);
    filter_.sample(writer);
    writer.gauge("weir_udp_peers", peer_count_, "Peers that are remembered as senders.");
    writer.counter("weir_udp_truncated_total", truncated_, "Datagrams that were longer than max_datagram.");
    writer.counter("weir_udp_dropped_total", dropped_, "Datagrams that the kernel dropped.");
  }

 private:
  struct Peer {
    Address address;
    std::unique_ptr<Sender> sender;
    Time last_heard = 0;
  };
  using PeerKey = std::tuple<std::uint64_t, std::uint64_t, std::uint16_t>;
  using PeerOfEach = std::array<Peer*, DatagramBatch::kCapacity>;

  static PeerKey key_of(const Address& address) { return {address.ip >> 64, address.ip, address.port}; }

  void wait() {
    if (drain_bytes_) return asio::post(context_.io, [this] { read(); });
    socket_.async_wait(asio::socket_base::wait_read, [this](const ErrorCode&) { read(); });
  }

  /// One socket serves all peers, so pausing for one that is far ahead would also shut out the one that it
  /// waits for. It pauses only if none has room, and then none of them counts as quiet.
  bool pause_if_full() {
    const auto has_room = [this, turn = ++turns_](const Peer& peer) {
      return peer.sender->has_room([this, turn] {
        asio::post(context_.io, [this, turn] {
          if (paused_ && turn == turns_) read();
        });
      });
    };
    paused_ = !peers_.empty() && !has_room(peers_.back()) &&
              std::none_of(peers_.begin(), std::prev(peers_.end()), has_room);
    return paused_;
  }

  void read() {
    paused_ = false;
    const std::size_t count = batch_.receive(socket_);
    PeerOfEach peers{};
    const Time heard = steady_time();
    for (std::size_t i = 0; i < count; ++i) peers[i] = admit(i, heard);
    send_by_peer(peers);
    while (peers_.size() > options_.max_peers) forget_oldest();

    if (drain_bytes_) {
      std::size_t charged = 0;
      for (std::size_t i = 0; i < count; ++i) charged += kDatagramOverheadBytes + batch_.text(i).size();
      if (count == 0 || charged >= *drain_bytes_) return close();
      *drain_bytes_ -= charged;
    }
    if (!pause_if_full()) wait();
  }

  /// The peer of a datagram, or null if it is not allowed.
  Peer* admit(std::size_t index, Time heard) {
    const Address address = batch_.peer(index);
    if (!filter_.admit(address)) return nullptr;
    if (batch_.is_truncated(index)) {
      ++truncated_;
      truncation_log_.warn([&] {
        return fmt::format("source '{}' cut a datagram from {} at {} bytes; raise 'max_datagram'", name_,
                           to_string(address), options_.max_datagram_bytes);
      });
    }
    const auto [entry, is_new] = peer_index_.try_emplace(key_of(address));
    if (is_new) {
      entry->second = peers_.insert(
          peers_.end(), {address, open_line_peer(context_.engine, options_.stream, name_, address)});
      ++peer_count_;
    }
    peers_.splice(peers_.end(), peers_, entry->second);
    entry->second->last_heard = heard;
    return &*entry->second;
  }

  /// One `send` for all the datagrams of each peer. A datagram ends its last line.
  void send_by_peer(PeerOfEach& peers) {
    const Time now = wall_time();
    for (std::size_t first = 0; first < peers.size(); ++first) {
      Peer* const peer = peers[first];
      if (peer == nullptr) continue;
      lines_.clear();
      std::size_t bytes = 0;
      for (std::size_t i = first; i < peers.size(); ++i) {
        if (peers[i] != peer) continue;
        peers[i] = nullptr;
        const std::string_view text = batch_.text(i);
        bytes += text.size();
        lines_ += text;
        if (!text.ends_with('\n')) lines_ += '\n';
      }
      bytes_ += bytes;
      peer->sender->send(lines_, now);
    }
  }

  void forget_oldest() {
    peer_index_.erase(key_of(peers_.front().address));
    peers_.pop_front();
    --peer_count_;
  }

  void close() {
    count_drops();
    socket_.close();
    while (!peers_.empty()) forget_oldest();
  }

  void schedule_sweep() {
    sweep_timer_.expires_after(kSweepInterval);
    sweep_timer_.async_wait([this](const ErrorCode& error) {
      if (error || !socket_.is_open()) return;
      count_drops();
      const Duration lifetime = std::max(kPeerLifetime, options_.stream.sender.idle);
      const Time now = steady_time();
      while (!paused_ && !peers_.empty() && now - peers_.front().last_heard > lifetime) forget_oldest();
      schedule_sweep();
    });
  }

  std::array<std::uint32_t, SK_MEMINFO_VARS> socket_memory() {
    std::array<std::uint32_t, SK_MEMINFO_VARS> values{};
    socklen_t size = sizeof values;
    ::getsockopt(socket_.native_handle(), SOL_SOCKET, SO_MEMINFO, values.data(), &size);
    return values;
  }

  void count_drops() {
    // The kernel's count has 32 bits, and wraps.
    const std::uint32_t more = socket_memory()[SK_MEMINFO_DROPS] - static_cast<std::uint32_t>(dropped_);
    if (more == 0) return;
    dropped_ += more;
    drop_log_.warn([&] {
      return fmt::format(
          "source '{}' lost {} datagrams in the kernel; raise 'receive_buffer' and "
          "net.core.rmem_max, or use TCP",
          name_, more);
    });
  }

  UdpSourceOptions options_;
  std::string name_;
  SourceContext& context_;
  asio::ip::udp::socket socket_;
  asio::steady_timer sweep_timer_;
  DatagramBatch batch_;
  std::string lines_;
  std::list<Peer> peers_;  ///< The one that has been silent longest comes first.
  absl::flat_hash_map<PeerKey, std::list<Peer>::iterator> peer_index_;
  bool paused_ = false;
  std::uint64_t turns_ = 0;                 ///< Tells the end of this pause from that of an earlier one.
  std::optional<std::size_t> drain_bytes_;  ///< How much more may be read, once stopping.
  PeerFilter filter_{"source '" + name_ + "'", options_.stream.listen.allow};
  Count bytes_{0};
  Count peer_count_{0};
  Count truncated_{0};
  Count dropped_{0};
  LimitedLog truncation_log_;
  LimitedLog drop_log_;
};

}  // namespace

SourceOpener udp_source(UdpSourceOptions options) {
  return [options = std::move(options)](const std::string& name, SourceContext& context) {
    return std::make_unique<UdpSource>(options, name, context);
  };
}

SourceOpener read_udp_source(const YamlNode& node, SettingsContext& context) {
  const Settings settings(node, "a udp source", context,
                          stream_keys_and({"max_peers", "max_datagram", "receive_buffer"}));
  UdpSourceOptions options{.stream = read_stream_options(settings)};
  options.max_peers = settings.integer("max_peers", 1, 1'000'000).value_or(options.max_peers);
  options.max_datagram_bytes =
      settings.bytes("max_datagram", 64, 64 << 10).value_or(options.max_datagram_bytes);
  options.receive_buffer_bytes =
      settings.bytes("receive_buffer", 4 << 10, 1 << 30).value_or(options.receive_buffer_bytes);
  return udp_source(std::move(options));
}

}  // namespace weir

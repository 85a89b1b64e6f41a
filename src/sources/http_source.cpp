#include "sources/http_source.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <map>

#include "core/packing.h"
#include "core/unicode.h"
#include "io/log.h"
#include "io/wall_clock.h"
#include "sources/http_post.h"
#include "sources/recent_keys.h"

namespace weir {
namespace {

constexpr auto kHttpStatuses = std::to_array<unsigned>({200, 400, 401, 403, 405, 408, 413, 415, 429, 431});

/// Tokens are compared as digests, so that the time taken tells nothing of their content or their length.
using TokenDigest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

TokenDigest digest_of(std::string_view token) {
  TokenDigest digest;
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return digest;
}

std::string in_lower_case(std::string_view text) { return absl::AsciiStrToLower({text.data(), text.size()}); }

bool bears_token(const HttpRequest& request, const TokenDigest& token) {
  constexpr std::string_view kScheme = "bearer ";
  const std::string_view value = request.header("authorization").value_or("");
  if (in_lower_case(value.substr(0, kScheme.size())) != kScheme) return false;
  return CRYPTO_memcmp(digest_of(trim_space(value.substr(kScheme.size()))).data(), token.data(),
                       token.size()) == 0;
}

HttpResponse repeat_receipt() { return {200, "{\"duplicate\":true}\n", "application/json"}; }

void pack_key(const RecentKeys::Key& key, Time wall, std::string& out) {
  Packer{out}(key.first, key.second, wall);
}

struct HttpSourceOptions {
  StreamOptions stream;
  std::size_t max_connections = 0;
  std::optional<TokenDigest> token;
  std::size_t max_body_bytes = std::size_t{32} << 20;
  std::size_t max_buffered_bytes = std::size_t{256} << 20;
  std::size_t max_keys = 1'000'000;
  Duration timeout = 30 * kSecond;
};

class HttpSource final : public Source {
 public:
  HttpSource(const HttpSourceOptions& options, const std::string& name, SourceContext& context)
      : options_(options),
        name_(name),
        context_(context),
        keys_(options.max_keys),
        server_(context.io,
                {.listener = {"source '" + name + "'", options.stream.listen, options.max_connections,
                              context.spare_descriptors},
                 .max_body_bytes = options.max_body_bytes,
                 .max_buffered_bytes = options.max_buffered_bytes,
                 .timeout = options.timeout,
                 .screen = std::bind_front(&HttpSource::screen, this),
                 .observe = std::bind_front(&HttpSource::observe, this)},
                std::bind_front(&HttpSource::take, this)) {}

  std::string describe() const override {
    return (options_.stream.listen.tls ? "https " : "http ") + to_string(server_.address());
  }
  void stop() override { server_.stop(); }
  bool is_drained() const override { return server_.is_drained(); }

  std::function<std::string()> save() const override {
    return [keys = keys_.by_age(), to_wall = wall_time() - steady_time()] {
      std::string body;
      keys.for_each([&](const RecentKeys::Key& key, Time added) { pack_key(key, added + to_wall, body); });
      return body;
    };
  }

  void restore(std::string_view body) override {
    const Time now = steady_time();
    const Duration to_wall = wall_time() - now;
    for (Unpacker items(body); !items.rest().empty();) {
      const RecentKeys::Key key{items.number(), items.number()};
      const Time added = std::min(after(items.integer(), -to_wall), now);
      if (after(added, RecentKeys::kLifetime) >= now && !keys_.contains(key, now))
        std::ignore = keys_.add(key, added);
    }
  }

  void sample(const SampleWriter& writer) const override {
    sample_received(writer, bytes_);
    server_.sample(writer);
    for (std::size_t i = 0; i < kHttpStatuses.size(); ++i) {
      writer.with("code", std::to_string(kHttpStatuses[i]))
          .counter("weir_http_requests_total", responses_[i], "Requests answered.");
    }
    writer.counter("weir_http_duplicates_total", duplicates_, "Requests ignored for their Idempotency-Key.");
    writer.counter("weir_http_keys_forgotten_total", forgotten_keys_,
                   "Idempotency-Keys forgotten early for lack of room.");
  }

 private:
  using PostId = std::uint64_t;

  struct Pending {
    std::shared_ptr<HttpPost> post;
    HttpServer::Respond respond;
    std::optional<RecentKeys::Key> key;
  };

  std::optional<HttpResponse> screen(const HttpRequest& request) const {
    if (request.header("origin")) return HttpResponse::from_web_page();
    if (options_.token && !bears_token(request, *options_.token)) {
      return HttpResponse{.status = 401,
                          .body = "Send this source's token as 'Authorization: Bearer TOKEN'.\n",
                          .headers = {{"WWW-Authenticate", "Bearer"}}};
    }
    if (request.method != "POST") return HttpResponse::not_a_post();
    const std::string encoding = in_lower_case(request.header("content-encoding").value_or(""));
    if (!encoding.empty() && encoding != "identity" && encoding != "gzip" && encoding != "x-gzip") {
      return HttpResponse{.status = 415,
                          .body = "The only Content-Encoding is gzip.\n",
                          .headers = {{"Accept-Encoding", "gzip"}}};
    }
    return std::nullopt;
  }

  void observe(const Address& peer, const HttpResponse& response) {
    const auto index = std::ranges::find(kHttpStatuses, response.status) - kHttpStatuses.begin();
    ++responses_.at(index);
    if (response.status == 200) return;
    response_logs_[index].warn([&] {
      return fmt::format("source '{}' answered {} with {}: {}", name_, to_string(peer), response.status,
                         trim_space(response.body));
    });
  }

  void take(HttpRequest& request, const HttpServer::Respond& respond) {
    bytes_ += request.body.size();
    std::optional<RecentKeys::Key> key;
    if (const auto text = request.header("idempotency-key"); text && !text->empty()) {
      key = RecentKeys::key_of(*text);
      if (const auto first = repeats_.find(*key); first != repeats_.end())
        return first->second.push_back(respond);
      if (keys_.contains(*key, steady_time())) return answer_repeat(respond);
    }
    if (is_engine_stuck()) return respond(HttpResponse::busy());

    if (key) repeats_.try_emplace(*key);
    const PostId id = next_id_++;
    // A sender that is logged without its lines would shift the ids of later records.
    log_together(context_.log, [&] {
      const auto post = std::make_shared<HttpPost>(
          context_.io, request, sender_of(request),
          HttpPost::Options{.max_body_bytes = options_.max_body_bytes,
                            .unwrap = options_.stream.unwrap,
                            .log = context_.log,
                            .on_sent = std::bind_front(&HttpSource::note_sent, this, id),
                            .on_done = std::bind_front(&HttpSource::finish, this, id)});
      pending_.emplace(id, Pending{post, respond, key});
      post->start();
    });
  }

  void note_sent(PostId id) {
    unconfirmed_[id] = steady_time();
    if (const std::optional<RecentKeys::Key>& key = pending_.at(id).key) remember(*key);
  }

  /// Small requests would never fill the engine's queue, since each connection waits for its answer.
  bool is_engine_stuck() const {
    return !unconfirmed_.empty() && steady_time() - unconfirmed_.begin()->second > kPostPatience;
  }

  /// Opened only now, so that a client that stalls or is refused does not hold the clock.
  Sender& sender_of(const HttpRequest& request) const {
    if (!request.connection_state.has_value()) {
      request.connection_state =
          std::shared_ptr(open_peer(context_.engine, options_.stream.sender, name_, request.peer));
    }
    return *std::any_cast<const std::shared_ptr<Sender>&>(request.connection_state);
  }

  void finish(PostId id, const HttpResponse& response) {
    unconfirmed_.erase(id);
    const Pending done = std::move(pending_.extract(id).mapped());
    done.respond(response);
    if (!done.key) return;
    const bool is_taken = response.status == 200;
    const auto repeats = repeats_.extract(*done.key);
    for (const HttpServer::Respond& respond : repeats.mapped()) {
      if (is_taken) {
        answer_repeat(respond);
      } else {
        respond(HttpResponse::busy());
      }
    }
  }

  void remember(const RecentKeys::Key& key) {
    if (context_.log != nullptr) {
      std::string body;
      pack_key(key, wall_time(), body);
      context_.log->add(EntryKind::source, name_, body);
    }
    if (keys_.add(key, steady_time())) return;
    ++forgotten_keys_;
    key_log_.warn([&] {
      return fmt::format("source '{}' forgot an Idempotency-Key early; raise 'max_idempotency_keys'", name_);
    });
  }

  void answer_repeat(const HttpServer::Respond& respond) {
    ++duplicates_;
    respond(repeat_receipt());
  }

  HttpSourceOptions options_;
  std::string name_;
  SourceContext& context_;
  PostId next_id_ = 0;
  std::map<PostId, Pending> pending_;
  std::map<PostId, Time> unconfirmed_;  ///< When each was sent.
  RecentKeys keys_;
  /// For the key of each pending post, the repeats that wait for its outcome.
  std::map<RecentKeys::Key, std::vector<HttpServer::Respond>> repeats_;
  Count bytes_{0};
  Count duplicates_{0};
  Count forgotten_keys_{0};
  std::array<Count, kHttpStatuses.size()> responses_{};
  std::array<LimitedLog, kHttpStatuses.size()> response_logs_;
  LimitedLog key_log_;
  HttpServer server_;
};

std::optional<TokenDigest> read_token(const Settings& settings) {
  const std::optional<std::string> token = settings.text("token");
  if (!token) return std::nullopt;
  if (token->empty() || !std::ranges::all_of(*token, absl::ascii_isgraph)) {
    settings.refuse("token", "'token' must be one or more ASCII characters, with no space or line end");
  }
  return digest_of(*token);
}

}  // namespace

SourceOpener read_http_source(const YamlNode& node, SettingsContext& context) {
  const Settings settings(node, "an http source", context,
                          stream_keys_and({"token", "tls", "max_connections", "timeout", "max_body",
                                           "max_buffered", "max_idempotency_keys"}));
  HttpSourceOptions options{
      .stream = read_stream_options(settings, ", a 'token', or a 'client_ca' under 'tls'"),
      .max_connections = read_max_connections(settings),
      .token = read_token(settings)};
  options.stream.sender.confirms = true;
  options.timeout = settings.timeout("timeout").value_or(options.timeout);
  options.max_keys = settings.integer("max_idempotency_keys", 1, 100'000'000).value_or(options.max_keys);
  options.max_body_bytes = settings.bytes("max_body", 1 << 10, 1 << 30).value_or(options.max_body_bytes);
  // A body is held both packed and unpacked.
  const std::size_t least = 2 * options.max_body_bytes;
  options.max_buffered_bytes = settings.bytes("max_buffered", least, std::uint64_t{1} << 40)
                                   .value_or(std::max(least, options.max_buffered_bytes));
  return [options = std::move(options)](const std::string& name, SourceContext& shared) {
    return std::make_unique<HttpSource>(options, name, shared);
  };
}

}  // namespace weir

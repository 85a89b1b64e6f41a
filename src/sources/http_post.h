#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include <memory>
#include <optional>

#include "io/commit_log.h"
#include "io/http_server.h"
#include "sources/reframer.h"

namespace weir {

/// How long a request may wait for the engine to have room before it is turned away.
inline constexpr Duration kPostPatience = kSecond;

/// Takes the body of one request into the engine: all of it, or none, in the log too. It prepares the body
/// a slice at a time, so that the other sources of its thread go on.
class HttpPost : public std::enable_shared_from_this<HttpPost> {
 public:
  struct Options {
    std::size_t max_body_bytes = 0;
    std::string unwrap;
    CommitLog* log = nullptr;
    /// It is with the engine, which has yet to confirm it. What this logs is recovered together with it.
    std::function<void()> on_sent;
    /// Called once. The status is 200 if the body was taken and is synced. It may destroy the post.
    std::function<void(const HttpResponse&)> on_done;
  };

  /// The request and the sender must last until `on_done`.
  HttpPost(boost::asio::io_context& io, HttpRequest& request, Sender& sender, Options options);

  void start();

 private:
  using Step = void (HttpPost::*)();

  /// Gives what any thread may call to have a step run, if the post is still there.
  std::function<void()> later(Step step);
  void unpack();
  void reframe();
  void await_room();
  void send();
  void confirm(CommitLog::Place logged_at);

  boost::asio::io_context& io_;
  HttpRequest& request_;
  Sender& sender_;
  Options options_;
  boost::asio::steady_timer patience_;
  Engine::Reader decoded_;
  std::string text_;
  std::size_t reframed_bytes_ = 0;
  std::string lines_;
  std::optional<Reframer> reframer_;
  bool is_waiting_ = false;
};

}  // namespace weir

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <future>

#include "cli/replay_engine.h"
#include "cli/replay_output.h"
#include "io/lines.h"
#include "io/wall_clock.h"

namespace weir {
namespace {

class StreamReplay {
 public:
  StreamReplay(const Rules& rules, const ReplaySettings& settings, const ReplayListener& listener)
      : settings_(settings),
        output_(inputs_, settings.unwrap, listener),
        engine_(rules, replay_options(settings, EngineOptions::Input::streams), output_) {}

  ReplayResult run() {
    try {
      send_input();
    } catch (const std::runtime_error&) {
      // What stopped the engine is not the input's fault. If the input is at fault, what came before it
      // counts.
      engine_.finish();
      throw;
    }
    engine_.finish(settings_.advance);
    refuse_losses();
    return output_.result(engine_);
  }

 private:
  static constexpr std::chrono::milliseconds kPause{20};

  void send_input() {
    const auto sender = engine_.open(output_.begin_sender(), wall_time());
    const Engine::Reader lines =
        open_lines(inputs_.front(), settings_.unwrap, output_.origins(), [this](Engine::Reader raw) {
          return [this, raw = std::move(raw)](std::span<char> buffer) {
            wait_for_input();
            return raw(buffer);
          };
        });
    std::vector<char> buffer(EngineOptions().chunk_bytes);
    // An unfinished line is kept back where it fits, or stopping at the memory limit would make it a reject.
    std::size_t kept = 0;
    while (const std::size_t size = lines(std::span(buffer).subspan(kept))) {
      const std::string_view text(buffer.data(), kept + size);
      const std::size_t whole = whole_lines_size(text);
      const std::size_t sent = whole == 0 && text.size() == buffer.size() ? text.size() : whole;
      if (sent > 0) sender->send(text.substr(0, sent), wall_time());
      kept = text.size() - sent;
      std::memmove(buffer.data(), buffer.data() + sent, kept);
      wait_for_room(*sender);
      if (steady_time() > next_pause_) pause();
    }
    if (kept > 0) sender->send({buffer.data(), kept}, wall_time());
  }

  void wait_for_input() {
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    while (::poll(&input, 1, kPause.count()) == 0) pause();
  }

  void wait_for_room(Sender& sender) {
    const auto room = std::make_shared<std::promise<void>>();
    const std::future<void> resumed = room->get_future();
    if (sender.has_room([room] { room->set_value(); })) return;
    while (resumed.wait_for(kPause) == std::future_status::timeout) pause();
  }

  /// Throws if the engine has stopped, which nothing else tells a sender.
  void pause() {
    engine_.tick(wall_time());
    engine_.flush();
    refuse_losses();
    next_pause_ = steady_time() + 250 * kMillisecond;
  }

  /// On a stream the engine sheds at its limit, which suits a daemon but not a replay.
  void refuse_losses() const {
    const Statistics statistics = engine_.statistics();
    if (statistics.refused_keys > 0 ||
        std::ranges::any_of(statistics.rules, [](const RuleStatistics& rule) { return rule.shed > 0; }))
      throw OutOfMemory("the rules need more memory than the limit");
  }

  const ReplaySettings& settings_;
  const std::vector<ReplayInput> inputs_{file_input("-")};
  Time next_pause_ = kNoTime;
  ReplayOutput output_;
  Engine engine_;
};

}  // namespace

ReplayResult replay_stream(const Rules& rules, const ReplaySettings& settings,
                           const ReplayListener& listener) {
  return StreamReplay(rules, settings, listener).run();
}

}  // namespace weir

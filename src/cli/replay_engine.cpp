#include "cli/replay_engine.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <optional>

#include "cli/replay_output.h"
#include "cli/replay_progress.h"
#include "cli/replay_sort.h"
#include "cli/replay_spool.h"
#include "compiler/check.h"
#include "sources/file_bytes.h"
#include "sources/file_lines.h"

namespace weir {
namespace {

bool names_a_time(const CheckedRules& rules) {
  return rules.time ||
         std::ranges::any_of(rules.types, [](const Type& type) { return type.time.has_value(); });
}

/// Puts the file's name before what `action` throws.
auto naming(const std::string& name, const auto& action) {
  try {
    return action();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(name + ": " + error.what());
  }
}

OriginListener add_to(LineOrigins& origins) {
  return [&origins](std::span<const LineOrigin> lines) { origins.add(lines); };
}

class FileReplay {
 public:
  FileReplay(const Rules& rules, const std::vector<ReplayInput>& inputs, const ReplaySettings& settings,
             const ReplayListener& listener)
      : rules_(rules), inputs_(inputs), settings_(settings), progress_(listener.progress) {
    listener_.records = [this, &listener](std::string_view lines) {
      if (stdout_is_terminal_) progress_.clear();
      listener.records(lines);
    };
    listener_.notice = [this, &listener](const std::string& notice) {
      progress_.clear();
      listener.notice(notice);
    };
  }

  ReplayResult run() {
    if (!names_a_time(rules_.checked())) return run_in_given_order(listener_);
    if (std::ranges::all_of(inputs_, &ReplayInput::repeatable)) {
      if (auto result = try_given_order()) return std::move(*result);
    }
    return run_sorted();
  }

 private:
  /// Most files are in order, and finding that out first would cost a second parse. So this assumes it, and
  /// holds the output back until the end has proved it.
  std::optional<ReplayResult> try_given_order() {
    HeldLines records(settings_.sort_bytes / 8);
    std::vector<std::string> notices;
    std::optional<ReplayResult> result;
    try {
      result = run_in_given_order({.records = [&](std::string_view lines) { records.add(lines); },
                                   .notice = [&](const std::string& notice) { notices.push_back(notice); }});
    } catch (const OutOfOrder&) {
      return std::nullopt;
    }
    records.release(listener_.records);
    for (const std::string& notice : notices) listener_.notice(notice);
    return result;
  }

  ReplayResult run_in_given_order(const ReplayListener& listener) {
    ReplayOutput output(inputs_, settings_.unwrap, listener);
    Engine engine(rules_, engine_options(), output);
    progress_.begin("replaying", input_bytes());
    for (const ReplayInput& input : inputs_) {
      SenderOptions sender = output.begin_sender();
      engine.read(std::move(sender), open(input, output.origins()));
    }
    engine.finish(settings_.advance);
    return output.result(engine);
  }

  ReplayResult run_sorted() {
    LineSorter sorter(rules_, settings_.sort_bytes);
    progress_.begin("sorting", input_bytes());
    sort_inputs(sorter);

    ReplayOutput output(inputs_, settings_.unwrap, listener_);
    Engine engine(rules_, engine_options(), output);
    progress_.begin("replaying", sorter.total_bytes());
    engine.read(output.begin_sender(), progress_.watch(sorter.sorted(add_to(output.origins()))));
    engine.finish(settings_.advance);
    ReplayResult result = output.result(engine);
    result.sorted = true;
    return result;
  }

  void sort_inputs(LineSorter& sorter) {
    LineOrigins origins;
    for (const ReplayInput& input : inputs_) {
      const std::uint32_t file = origins.begin_sender();
      sorter.add_file(open(input, origins), [&](std::uint64_t line) { return origins.find(file, line); });
    }
  }

  Engine::Reader open(const ReplayInput& input, LineOrigins& origins) {
    Engine::Reader lines = naming(input.name, [&] {
      return read_json_lines(progress_.watch(input.open()), settings_.unwrap, add_to(origins));
    });
    return [&input, lines = std::move(lines)](std::span<char> buffer) {
      return naming(input.name, [&] { return lines(buffer); });
    };
  }

  EngineOptions engine_options() const {
    return {.input = EngineOptions::Input::sorted_files, .workers = settings_.workers};
  }

  std::uint64_t input_bytes() const {
    std::uint64_t total = 0;
    for (const ReplayInput& input : inputs_) total += input.size;
    return total;
  }

  const Rules& rules_;
  const std::vector<ReplayInput>& inputs_;
  const ReplaySettings& settings_;
  ReplayProgress progress_;
  ReplayListener listener_;
  const bool stdout_is_terminal_ = ::isatty(STDOUT_FILENO) != 0;
};

Time wall_time() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

class StreamReplay {
 public:
  StreamReplay(const Rules& rules, const ReplaySettings& settings, const ReplayListener& listener)
      : settings_(settings),
        output_(inputs_, settings.unwrap, listener),
        engine_(rules, {.input = EngineOptions::Input::streams, .workers = settings.workers}, output_) {}

  ReplayResult run() {
    auto sender = engine_.open(output_.begin_sender(), wall_time());
    const Engine::Reader patient = [this, read = inputs_.front().open()](std::span<char> buffer) {
      wait_for_input();
      return read(buffer);
    };
    const Engine::Reader lines =
        name_errors([&] { return read_json_lines(patient, settings_.unwrap, add_to(output_.origins())); });
    std::vector<char> buffer(EngineOptions().chunk_bytes);
    while (const std::size_t size = name_errors([&] { return lines(buffer); })) {
      sender->send({buffer.data(), size}, wall_time());
      wait_for_room(*sender);
    }
    sender.reset();
    engine_.finish(settings_.advance);
    return output_.result(engine_);
  }

 private:
  static constexpr std::chrono::milliseconds kPause{20};

  /// What stopped the engine goes first, and is not the input's fault.
  template <class Action>
  std::invoke_result_t<Action> name_errors(const Action& action) {
    try {
      return naming(inputs_.front().name, action);
    } catch (const std::runtime_error&) {
      engine_.flush();
      throw;
    }
  }

  void wait_for_input() {
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    while (::poll(&input, 1, kPause.count()) == 0) pause();
  }

  void wait_for_room(Sender& sender) {
    std::unique_lock lock(mutex_, std::defer_lock);
    const auto resume = [this] {
      const std::lock_guard resumed(mutex_);
      has_room_ = true;
      room_.notify_one();
    };
    if (sender.has_room(resume)) return;
    for (lock.lock(); !room_.wait_for(lock, kPause, [this] { return has_room_; }); lock.lock()) {
      lock.unlock();
      pause();
    }
    has_room_ = false;
  }

  /// Throws if the engine has stopped, which nothing else would tell while this thread waits.
  void pause() {
    engine_.tick(wall_time());
    engine_.flush();
  }

  const ReplaySettings& settings_;
  const std::vector<ReplayInput> inputs_{file_input("-")};
  std::mutex mutex_;
  std::condition_variable room_;
  bool has_room_ = false;
  ReplayOutput output_;
  Engine engine_;
};

}  // namespace

ReplayInput file_input(const std::string& path) {
  namespace fs = std::filesystem;
  if (path == "-") return {"stdin", [] { return read_descriptor(STDIN_FILENO); }, false};
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw UsageError(fmt::format("{}: {}", path, error.message()));
  if (fs::is_directory(status)) throw UsageError(fmt::format("{}: is a folder; name the files in it", path));
  const bool regular = fs::is_regular_file(status);
  return {path, [path] { return read_file(path); }, regular, regular ? fs::file_size(path) : 0};
}

std::vector<ReplayInput> file_inputs(const std::vector<std::string>& paths) {
  if (std::ranges::count(paths, "-") > 1) throw UsageError("stdin (-) can be read only once");
  std::vector<ReplayInput> inputs;
  std::ranges::transform(paths, std::back_inserter(inputs), file_input);
  return inputs;
}

void require_clock(const Rules& rules) {
  if (names_a_time(rules.checked())) return;
  if (const std::string user = first_clock_user(rules.checked()); !user.empty()) {
    throw UsageError(
        fmt::format("{} needs a clock, and the rules name no `time`; add `time: FIELD` to say where each "
                    "object has its time",
                    user));
  }
}

ReplayResult replay_files(const Rules& rules, const std::vector<ReplayInput>& inputs,
                          const ReplaySettings& settings, const ReplayListener& listener) {
  require_clock(rules);
  return FileReplay(rules, inputs, settings, listener).run();
}

ReplayResult replay_stream(const Rules& rules, const ReplaySettings& settings,
                           const ReplayListener& listener) {
  require_clock(rules);
  return StreamReplay(rules, settings, listener).run();
}

}  // namespace weir

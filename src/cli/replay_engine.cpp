#include "cli/replay_engine.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "cli/replay_held_lines.h"
#include "cli/replay_output.h"
#include "cli/replay_progress.h"
#include "cli/replay_sort.h"
#include "compiler/check.h"
#include "compiler/network.h"

namespace weir {
namespace {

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
    if (!rules_.network().has_time()) return run_in_given_order(listener_);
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
    engine.read(output.begin_sender(), progress_.watch(sorter.sorted(output.origins().listener())));
    engine.finish(settings_.advance);
    ReplayResult result = output.result(engine);
    result.sorted = true;
    return result;
  }

  void sort_inputs(LineSorter& sorter) {
    LineOrigins origins;
    for (const ReplayInput& input : inputs_) {
      const std::uint32_t file = origins.begin_sender();
      sorter.add_file(open(input, origins), origins, file);
    }
  }

  Engine::Reader open(const ReplayInput& input, LineOrigins& origins) {
    return open_lines(input, settings_.unwrap, origins,
                      [this](Engine::Reader raw) { return progress_.watch(std::move(raw)); });
  }

  EngineOptions engine_options() const {
    return replay_options(settings_, EngineOptions::Input::sorted_files);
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

}  // namespace

EngineOptions replay_options(const ReplaySettings& settings, EngineOptions::Input input) {
  EngineOptions options{.input = input, .workers = settings.workers};
  limit_memory(options, settings.memory_bytes);
  return options;
}

void require_clock(const Rules& rules) {
  if (rules.network().has_time()) return;
  if (const std::string user = first_clock_user(rules.checked()); !user.empty()) {
    throw UsageError(
        fmt::format("{} needs a clock, and the rules name no `time`; add `time: FIELD` to say where each "
                    "object has its time",
                    user));
  }
}

ReplayResult replay_files(const Rules& rules, const std::vector<ReplayInput>& inputs,
                          const ReplaySettings& settings, const ReplayListener& listener) {
  return FileReplay(rules, inputs, settings, listener).run();
}

}  // namespace weir

#include "cli/replay_output.h"

#include <fmt/format.h>

#include "cli/wording.h"

namespace weir {
namespace {

constexpr const char* kReplaySource = "replay";

}  // namespace

SenderOptions ReplayOutput::begin_sender() {
  return {.source = kReplaySource, .name = std::to_string(origins_.begin_sender()), .idle = kNever};
}

ReplayResult ReplayOutput::result(const Engine& engine) const {
  ReplayResult result{.statistics = engine.statistics(), .rejects = rejects_, .runaways = runaways_};
  result.input = result.statistics.sources[kReplaySource];
  return result;
}

void ReplayOutput::records(Records records) { listener_.records(records.text); }

void ReplayOutput::reject(const Reject& reject) {
  if (++rejects_ > kMaxNotices) return;
  const LineOrigin origin = origins_.find(static_cast<std::uint32_t>(std::stoul(reject.sender)), reject.line);
  std::string cause = reject.cause;
  std::string text = reject.text;
  if (origin.flaw == LineOrigin::Flaw::unclosed_list) cause = "the list that starts here has no end";
  if (origin.flaw == LineOrigin::Flaw::nothing_to_unwrap) {
    cause = fmt::format("no list to unwrap at '{}'", unwrap_);
    text += '}';
  }
  const std::string place =
      origin.line == 0 ? "input" : fmt::format("{}:{}", inputs_[origin.file].name, origin.line);
  listener_.notice(printable(fmt::format("{}: rejected: {}: {}", place, cause, printable(text, 160))));
}

void ReplayOutput::runaway(const std::vector<std::string>& rules) {
  if (++runaways_ > kMaxNotices) return;
  listener_.notice(
      fmt::format("runaway: these rules kept firing one another, and were cut off: {}", listed(rules)));
}

}  // namespace weir

#include "cli/replay_summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "cli/unseen_fields.h"
#include "cli/wording.h"
#include "core/time_text.h"

namespace weir {
namespace {

constexpr std::size_t kMaxRuleRows = 30;

struct SummaryColumn {
  const char* title;
  std::uint64_t RuleStatistics::* count;
  bool always;
};
constexpr std::array kSummaryColumns{
    SummaryColumn{"firings", &RuleStatistics::firings, true},
    SummaryColumn{"errors", &RuleStatistics::errors, true},
    SummaryColumn{"suppressed", &RuleStatistics::suppressed, false},
    SummaryColumn{"late skips", &RuleStatistics::late_skips, false},
    SummaryColumn{"open waits", &RuleStatistics::open_waits, false},
};

std::uint64_t total_of(const Statistics& statistics, std::uint64_t RuleStatistics::* count) {
  std::uint64_t total = 0;
  for (const RuleStatistics& rule : statistics.rules) total += rule.*count;
  return total;
}

/// All rules in their own order; of many, those with errors and then the busiest.
std::vector<std::size_t> rules_to_show(const std::vector<RuleStatistics>& rules) {
  std::vector<std::size_t> shown(rules.size());
  std::ranges::iota(shown, 0UZ);
  if (shown.size() <= kMaxRuleRows) return shown;
  const auto weight = [&](std::size_t rule) {
    return std::array{rules[rule].errors, rules[rule].firings, rules[rule].open_waits};
  };
  std::ranges::sort(shown, [&](std::size_t left, std::size_t right) {
    return std::pair(weight(right), left) < std::pair(weight(left), right);
  });
  shown.resize(kMaxRuleRows);
  std::erase_if(shown, [&](std::size_t rule) { return std::ranges::max(weight(rule)) == 0; });
  return shown;
}

std::string rule_table(const std::vector<std::string>& names, const Statistics& statistics) {
  if (names.empty()) return "";
  const std::vector<std::size_t> shown = rules_to_show(statistics.rules);
  std::vector<std::string> rows(shown.size() + 1, "");
  for (const auto& [title, count, always] : kSummaryColumns) {
    if (!always && total_of(statistics, count) == 0) continue;
    rows[0] += fmt::format("{:>12}", title);
    for (std::size_t i = 0; i < shown.size(); ++i)
      rows[i + 1] += fmt::format(" {:>11}", grouped(statistics.rules[shown[i]].*count));
  }
  std::string table = rows[0] + "  rule\n";
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const std::string_view cause = statistics.rules[shown[i]].error_cause;
    table += rows[i + 1] + "  " + printable(names[shown[i]]) +
             (cause.empty() ? "\n" : fmt::format(" ({})\n", cause));
  }
  if (shown.size() == names.size()) return table;
  const auto having = [&](std::uint64_t RuleStatistics::* count) {
    return grouped(static_cast<std::uint64_t>(std::ranges::count_if(
        statistics.rules, [&](const RuleStatistics& rule) { return rule.*count != 0; })));
  };
  return table + fmt::format("Of {}, {} fired and {} had errors; {} are not shown.\n",
                             counted(names.size(), "rule"), having(&RuleStatistics::firings),
                             having(&RuleStatistics::errors), grouped(names.size() - shown.size()));
}

std::string reject_line(const ReplayResult& result) {
  std::vector<std::string> reasons;
  for (std::size_t reason = 0; reason < kRejectReasons; ++reason) {
    if (const std::uint64_t count = result.input.rejects[reason])
      reasons.push_back(fmt::format("{} {}", grouped(count), to_string(static_cast<RejectReason>(reason))));
  }
  return fmt::format(
      "Rejects: {}{}.\n", listed(reasons),
      result.rejects > kMaxNotices ? fmt::format("; the first {} are shown", kMaxNotices) : "");
}

}  // namespace

std::string summarize_replay(const Rules& rules, const ReplayResult& result, double seconds) {
  const Statistics& statistics = result.statistics;
  std::string text = rule_table(rules.names(), statistics);
  text +=
      fmt::format("{}, {}, {} in {:.2f} s{}.\n", counted(result.input.objects, "object"),
                  counted(total_of(statistics, &RuleStatistics::firings), "firing"),
                  counted(result.rejects, "reject"), seconds, result.sorted ? ", sorted by time first" : "");
  if (result.rejects != 0) text += reject_line(result);
  if (result.input.untyped != 0) text += counted(result.input.untyped, "object") + " matched no type.\n";
  if (result.input.late != 0) {
    text +=
        fmt::format("{} came late, by up to {}: stdin is a stream, and only files are sorted in full.\n",
                    counted(result.input.late, "object"), format_duration(result.input.greatest_lateness));
  }
  if (statistics.stale_writes != 0)
    text += counted(statistics.stale_writes, "entity write") + " older than the stored one, and ignored.\n";
  if (const std::uint64_t waits = total_of(statistics, &RuleStatistics::open_waits))
    text += counted(waits, "wait") + " still open at the end of the input; --advance moves the clock on.\n";
  text += describe_unseen_fields(rules.checked(), result);
  const Duration busy = std::reduce(statistics.worker_busy.begin(), statistics.worker_busy.end());
  if (statistics.worker_busy.size() > 1 && busy >= kSecond / 10) {
    text += fmt::format("{:.1f}% of the work was serial.\n",
                        100 * static_cast<double>(statistics.serial_busy) / static_cast<double>(busy));
  }
  if (result.runaways != 0) text += counted(result.runaways, "runaway") + ", with pending firings dropped.\n";
  return text;
}

}  // namespace weir

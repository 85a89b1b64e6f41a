#include "comparison.h"

#include <algorithm>
#include <set>

#include "interruptions.h"

namespace weir::oracle {
namespace {

using Lines = std::vector<std::string>;

std::string joined(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

Lines run_file(const Rules& rules, const Lines& lines, Duration advance, EngineOptions options) {
  options.input = EngineOptions::Input::sorted_files;
  Collector collector;
  Engine engine(rules, options, collector);
  const std::string text = joined(lines);
  std::size_t position = 0;
  engine.read({.source = "file"}, [&](std::span<char> buffer) {
    const std::size_t size = text.copy(buffer.data(), buffer.size(), position);
    position += size;
    return size;
  });
  engine.finish(advance);
  return collector.lines;
}

Lines run_stream(const Rules& rules, const Lines& lines, Duration advance, Duration reorder,
                 const EngineOptions& options, Dice& dice) {
  constexpr Time kWallClock = 1'800'000'000 * kSecond;
  Collector collector;
  Engine engine(rules, options, collector);
  auto sender = engine.open({.source = "stream", .reorder = reorder, .idle = kNever}, kWallClock);
  const std::string text = joined(lines);
  for (std::size_t position = 0, size = 0; position < text.size(); position += size) {
    size = dice.between(1, 1000);
    sender->send(std::string_view(text).substr(position, size), kWallClock);
    if (dice.chance(30)) engine.flush();
    if (dice.chance(30)) engine.tick(kWallClock);
  }
  sender.reset();
  engine.finish(advance);
  return collector.lines;
}

std::string compare_lines(const Lines& expected, const Lines& actual) {
  const auto [left, right] = std::ranges::mismatch(expected, actual);
  if (left == expected.end() && right == actual.end()) return {};
  return "record " + std::to_string(left - expected.begin() + 1) + "\n  expected " +
         (left == expected.end() ? "nothing" : *left) + "\n  but got  " +
         (right == actual.end() ? "nothing" : *right) + "\nall that came:\n" + joined(actual);
}

/// A repeated id stays in its record, where the comparison will find it.
Lines without_ids(Lines records) {
  constexpr std::string_view kId = R"(,"id":")";
  std::set<std::string> ids;
  for (std::string& record : records) {
    const std::size_t start = record.find(kId);
    if (start == std::string::npos) continue;
    const std::size_t size = record.find('"', start + kId.size()) + 1 - start;
    if (ids.insert(record.substr(start, size)).second) record.erase(start, size);
  }
  return records;
}

bool may_skip_order(const Rule& rule) {
  const auto emits = [](const Action& action) { return action.kind == Action::Kind::emit; };
  return rule.trigger && !rule.conditions.front().every && !rule.suppress &&
         std::ranges::all_of(rule.then, emits) &&
         std::ranges::count_if(rule.conditions, &Condition::reads_facts) == 1;
}

/// Moves the records of rules that need not wait for order on a stream to the end, sorted.
Lines with_unordered_last(Lines records, const CheckedRules& rules) {
  const auto unordered = std::ranges::stable_partition(records, [&](const std::string& record) {
    return std::ranges::none_of(rules.rules, [&](const Rule& rule) {
      return may_skip_order(rule) && record.starts_with(R"({"rule":")" + rule.name + '"');
    });
  });
  std::ranges::sort(unordered);
  return records;
}

}  // namespace

std::string first_difference(const Rules& rules, const Lines& lines, Duration advance,
                             const Outcome& expected, std::uint64_t seed) {
  Dice dice(seed);
  const bool as_stream = dice.chance(50) && expected.all_have_times;
  Lines first_file;
  Lines first_stream;
  const auto compare_streams = [&](const Lines& left, const Lines& right) {
    return compare_lines(with_unordered_last(left, rules.checked()),
                         with_unordered_last(right, rules.checked()));
  };
  for (const unsigned workers : {1U, 2U, 7U}) {
    const EngineOptions options{.workers = workers,
                                .chunk_bytes = std::size_t(dice.pick_number({1, 150, 400, 1500, 128 << 10}))};
    const std::string where = " at " + std::to_string(workers) + " workers, in chunks of " +
                              std::to_string(options.chunk_bytes) + " bytes, ";

    const Lines file = run_file(rules, expected.sorted, advance, options);
    if (workers == 1) first_file = file;
    std::string difference = compare_lines(expected.records, without_ids(file));
    if (difference.empty()) difference = compare_lines(first_file, file);
    if (!difference.empty()) return difference.insert(0, "as a file" + where);
    if (!as_stream) continue;

    const Lines stream = run_stream(rules, lines, advance, expected.greatest_lateness, options, dice);
    if (workers == 1) first_stream = stream;
    difference = compare_streams(expected.records, without_ids(stream));
    if (difference.empty()) difference = compare_streams(first_stream, stream);
    if (!difference.empty()) return difference.insert(0, "as a stream" + where);
  }
  if (!expected.all_have_times) return {};

  const bool adds_rules = dice.chance(50);
  const Lines interrupted =
      run_interrupted(rules, joined(lines), advance, expected.greatest_lateness, adds_rules, dice);
  std::string difference = compare_streams(expected.records, without_ids(interrupted));
  // An id tells a record's place among those of its object, which other rules' records change.
  if (difference.empty() && as_stream && !adds_rules) difference = compare_streams(first_stream, interrupted);
  return difference.empty() ? difference : "with saves, crashes and reloads, " + difference;
}

}  // namespace weir::oracle

#include "cli/test_compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/wording.h"
#include "core/json.h"
#include "core/number.h"
#include "io/lines.h"

namespace weir {
namespace {

const Value* member_of(const Value& map, std::string_view key) {
  const auto found =
      std::ranges::find_if(map.map(), [&](const Member& member) { return member.key.text() == key; });
  return found == map.map().end() ? nullptr : &found->value;
}

std::string shown(const Value* value) {
  if (value == nullptr) return "nothing";
  std::string text;
  write_json(*value, text);
  return printable(text, 400);
}

bool same_number(const Value& expected, const Value& actual) {
  if (expected.kind() != Value::Kind::real && actual.kind() != Value::Kind::real)
    return to_wide(expected) == to_wide(actual);
  const double left = to_real(expected);
  const double right = to_real(actual);
  // The second test is for close values on either side of a rounding step.
  return fmt::format("{:.8e}", left) == fmt::format("{:.8e}", right) ||
         std::abs(left - right) <= 1e-9 * std::abs(left);
}

/// The first difference at or below `path`, or nothing. Unlike the rules' equality, it tells '7' from 7.
std::string difference(const std::string& path, const Value* expected, const Value* actual) {
  const auto whole = [&] {
    return fmt::format("{}: expected {}, got {}", printable(path), shown(expected), shown(actual));
  };
  if (expected == nullptr || actual == nullptr) return whole();
  if (expected->is_number() && actual->is_number()) return same_number(*expected, *actual) ? "" : whole();
  if (expected->is_text() && actual->is_text()) return expected->text() == actual->text() ? "" : whole();
  if (expected->kind() != actual->kind()) return whole();
  if (expected->is_list()) {
    if (expected->list().size() != actual->list().size()) return whole();
    for (std::size_t i = 0; i < expected->list().size(); ++i) {
      std::string found =
          difference(fmt::format("{}[{}]", path, i), &expected->list()[i], &actual->list()[i]);
      if (!found.empty()) return found;
    }
    return "";
  }
  if (expected->kind() != Value::Kind::map) return expected->same_bits(*actual) ? "" : whole();
  for (const Member& member : expected->map()) {
    std::string found = difference(fmt::format("{}.{}", path, member.key.text()), &member.value,
                                   member_of(*actual, member.key.text()));
    if (!found.empty()) return found;
  }
  for (const Member& member : actual->map()) {
    if (member_of(*expected, member.key.text()) == nullptr)
      return difference(fmt::format("{}.{}", path, member.key.text()), nullptr, &member.value);
  }
  return "";
}

std::string time_difference(const Value& expected, const Value& actual, const TimeFormat& format) {
  const Time time = TimeFormat().read(actual);
  Time wanted = format.read(expected);
  if (wanted == kNoTime) wanted = TimeFormat().read(expected);
  if (wanted == time || TimeFormat().read(expected) == time) return "";
  const Value written = wanted == kNoTime ? expected : Value::of_time(wanted);
  return fmt::format("time: expected {}, got {}", shown(&written), shown(&actual));
}

std::vector<std::string> record_differences(const Value& expected, const Value& record,
                                            const TimeFormat& format) {
  std::vector<std::string> found;
  for (const Member& member : expected.map()) {
    const std::string_view key = member.key.text();
    const Value* const actual = member_of(record, key);
    // A record leaves out what does not apply to it.
    if (actual == nullptr && (member.value.is_null() || member.value.same_bits(Value::of_bool(false))))
      continue;
    std::string text = key == "time" && actual != nullptr
                           ? time_difference(member.value, *actual, format)
                           : difference(std::string(key), &member.value, actual);
    if (!text.empty()) found.push_back(std::move(text));
  }
  return found;
}

}  // namespace

std::vector<std::string> compare_records(std::span<const OwnedValue> expected, std::string_view records,
                                         const TimeFormat& format) {
  constexpr std::size_t kMaxShown = 10;
  const auto count = static_cast<std::size_t>(std::ranges::count(records, '\n'));
  std::vector<std::string> report;
  if (count != expected.size())
    report.push_back(fmt::format("expected {}, got {}", counted(expected.size(), "record"), grouped(count)));

  std::size_t wrong = 0;
  for (std::size_t i = 0; i < std::max(count, expected.size()); ++i) {
    std::vector<std::string> lines;
    const std::string_view line = i < count ? take_line(records) : "";
    if (i >= count) {
      lines = {fmt::format("record {} is missing: {}", i + 1, shown(&*expected[i]))};
    } else if (i >= expected.size()) {
      lines = {fmt::format("record {} was not expected: {}", i + 1, printable(line, 400))};
    } else {
      Arena arena;
      const std::optional<Value> record = parse_json(line, arena);
      if (!record) throw std::runtime_error("a record cannot be read back: " + printable(line, 400));
      for (const std::string& text : record_differences(*expected[i], expand(*record, arena), format))
        lines.push_back("  " + text);
      if (!lines.empty())
        lines.insert(lines.begin(), fmt::format("record {} differs: {}", i + 1, printable(line, 400)));
    }
    if (!lines.empty() && ++wrong <= kMaxShown) report.append_range(lines);
  }
  if (wrong > kMaxShown) report.push_back(fmt::format("and {} more", grouped(wrong - kMaxShown)));
  return report;
}

}  // namespace weir

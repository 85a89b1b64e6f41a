#include "core/time_text.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>

#include "core/number.h"

namespace weir {
namespace {

struct DurationUnit {
  std::string_view name;
  Duration length;
};
constexpr std::array<DurationUnit, 7> kDurationUnits{{{"d", 24 * 60 * kMinute},
                                                      {"h", 60 * kMinute},
                                                      {"m", kMinute},
                                                      {"s", kSecond},
                                                      {"ms", kMillisecond},
                                                      {"us", 1000},
                                                      {"ns", 1}}};
constexpr std::string_view kDecimalCharacters = "0123456789.";

/// kNoTime unless the text is digits with at most one point.
Duration scale_decimal(std::string_view text, Duration unit) {
  const std::size_t point = std::ranges::find(text, '.') - text.begin();
  if (text.empty() || text == ".") return kNoTime;
  std::uint64_t whole = 0;
  for (const char c : text.substr(0, point)) {
    if (c < '0' || c > '9' || whole > kNever / 10) return kNoTime;
    whole = whole * 10 + (c - '0');
  }
  Duration fraction = 0;
  for (std::size_t i = text.size() - 1; i > point; --i) {
    if (text[i] < '0' || text[i] > '9') return kNoTime;
    fraction = (fraction + (text[i] - '0') * unit) / 10;
  }
  return narrow_nanoseconds(WideInteger{whole} * unit + fraction);
}

Duration scale_real(double real, Duration unit) {
  const double size = std::abs(real);
  if (size >= 0x1p63) return kNoTime;
  if (size < 1e-15) return 0;
  Duration scaled = 0;
  // Below 2^32, doubles are closer together than millionths, so one that fits is the decimal that was meant.
  const auto millionths = size < 0x1p32 ? static_cast<Duration>(std::rint(size * 1e6)) : 0;
  if (unit == kSecond && static_cast<double>(millionths) / 1e6 == size) {
    scaled = millionths * 1000;
  } else {
    std::array<char, 48> text;
    const char* const end =
        std::to_chars(text.data(), text.data() + text.size(), size, std::chars_format::fixed).ptr;
    scaled = scale_decimal({text.data(), end}, unit);
  }
  return real < 0 && scaled != kNoTime ? -scaled : scaled;
}

void put_two_digits(char* out, unsigned number) {
  out[0] = static_cast<char>('0' + number / 10);
  out[1] = static_cast<char>('0' + number % 10);
}

/// Up to 10 characters: a point and the digits, or nothing for zero.
char* put_fraction(char* out, std::uint32_t nanoseconds) {
  if (nanoseconds == 0) return out;
  char* end = std::to_chars(out, out + 10, nanoseconds + 1'000'000'000).ptr;
  *out = '.';
  while (end[-1] == '0') --end;
  return end;
}

std::uint64_t write_sign(Duration duration, std::string& out) {
  if (duration >= 0) return duration;
  out += '-';
  return -static_cast<std::uint64_t>(duration);
}

}  // namespace

// Not absl::FormatTime, as this runs for each record.
void write_time(Time time, std::string& out) {
  using std::chrono::days;
  constexpr Duration kDay = kDurationUnits[0].length;
  const bool borrows_a_day = time % kDay < 0;
  const std::chrono::year_month_day date{std::chrono::sys_days(days(time / kDay - (borrows_a_day ? 1 : 0)))};
  const Duration in_day = time % kDay + (borrows_a_day ? kDay : 0);
  const auto seconds = static_cast<unsigned>(in_day / kSecond);
  const unsigned year = static_cast<int>(date.year());

  std::array<char, 32> text{"0000-00-00T00:00:00"};
  put_two_digits(text.data(), year / 100);
  put_two_digits(&text[2], year % 100);
  put_two_digits(&text[5], static_cast<unsigned>(date.month()));
  put_two_digits(&text[8], static_cast<unsigned>(date.day()));
  put_two_digits(&text[11], seconds / 3600);
  put_two_digits(&text[14], seconds / 60 % 60);
  put_two_digits(&text[17], seconds % 60);
  char* end = put_fraction(&text[19], in_day % kSecond);
  *end++ = 'Z';
  out.append(text.data(), end - text.data());
}

void write_seconds(Duration duration, std::string& out) {
  const std::uint64_t size = write_sign(duration, out);
  std::array<char, 32> text;
  const char* const end =
      put_fraction(std::to_chars(text.data(), &text[20], size / kSecond).ptr, size % kSecond);
  out.append(text.data(), end - text.data());
}

Duration to_nanoseconds(const Value& count, Duration unit) {
  if (count.is_text()) {
    const bool negative = count.text().starts_with('-');
    const Duration scaled = scale_decimal(count.text().substr(negative ? 1 : 0), unit);
    if (scaled != kNoTime) return negative ? -scaled : scaled;
  }
  const Value number = to_number(count);
  if (number.is_null()) return kNoTime;
  return number.kind() == Value::Kind::real ? scale_real(number.real(), unit)
                                            : narrow_nanoseconds(to_wide(number) * unit);
}

std::optional<Duration> parse_duration(std::string_view text) {
  Duration total = 0;
  do {
    const std::string_view count = text.substr(0, text.find_first_not_of(kDecimalCharacters));
    text.remove_prefix(count.size());
    const std::string_view name = text.substr(0, text.find_first_of(kDecimalCharacters));
    text.remove_prefix(name.size());
    const auto* const unit = std::ranges::find(kDurationUnits, name, &DurationUnit::name);
    const Duration part = unit == kDurationUnits.end() ? kNoTime : scale_decimal(count, unit->length);
    if (part == kNoTime || __builtin_add_overflow(total, part, &total)) return std::nullopt;
  } while (!text.empty());
  return total;
}

std::string format_duration(Duration duration) {
  if (duration == 0) return "0s";
  std::string text;
  std::uint64_t left = write_sign(duration, text);
  for (const auto& [name, length] : kDurationUnits) {
    if (left / length != 0) text.append(std::to_string(left / length)).append(name);
    left %= length;
  }
  return text;
}

std::optional<Duration> to_duration(const Value& value) {
  if (value.kind() == Value::Kind::duration) return value.integer();
  if (const Duration duration = to_nanoseconds(value, kSecond); duration != kNoTime) return duration;
  return value.is_text() ? parse_duration(value.text()) : std::nullopt;
}

}  // namespace weir

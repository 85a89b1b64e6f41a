#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>

#include <chrono>
#include <cmath>
#include <stdexcept>

#include "core/json.h"
#include "core/number.h"
#include "core/time_text.h"
#include "core/time_zone.h"

namespace weir {
namespace {

constexpr Duration kMicrosecond = 1000;

Duration unit_by_size(std::uint64_t size) {
  if (size < 100'000'000'000) return kSecond;
  if (size < 100'000'000'000'000) return kMillisecond;
  return size < 100'000'000'000'000'000 ? kMicrosecond : 1;
}

Time read_unix_integer(const Value& count) {
  const Duration unit = unit_by_size(count.integer() < 0 ? -count.large() : count.large());
  return narrow_nanoseconds(WideInteger{count.integer()} * unit);
}

Time read_unix_time(const Value& value) {
  const Value number = to_number(value);
  if (number.kind() == Value::Kind::real) {
    return to_nanoseconds(value,
                          unit_by_size(static_cast<std::uint64_t>(std::min(std::abs(number.real()), 1e18))));
  }
  return number.kind() == Value::Kind::integer ? read_unix_integer(number) : kNoTime;
}

unsigned digit_at(std::string_view text, std::size_t at) {
  return static_cast<unsigned char>(text[at] - '0');
}

/// Above 99 unless both are digits.
unsigned two_digits_at(std::string_view text, std::size_t at) {
  const unsigned tens = digit_at(text, at);
  const unsigned ones = digit_at(text, at + 1);
  return ones <= 9 ? tens * 10 + ones : 100;
}

/// Takes a point or a comma and its digits, if they are there.
Duration take_fraction(std::string_view& text) {
  static constexpr std::array<Duration, 10> kScale{0,      100'000'000, 10'000'000, 1'000'000, 100'000,
                                                   10'000, 1000,        100,        10,        1};
  if (text.size() < 2 || (text[0] != '.' && text[0] != ',') || digit_at(text, 1) > 9) return 0;
  Duration fraction = 0;
  std::size_t at = 1;
  for (; at < text.size() && digit_at(text, at) <= 9; ++at) {
    if (at < kScale.size()) fraction += digit_at(text, at) * kScale[at];
  }
  text.remove_prefix(at);
  return fraction;
}

bool starts_with_date(std::string_view text) { return text.size() >= 10 && text[4] == '-' && text[7] == '-'; }

/// `zone` is null for UTC. Not absl::ParseTime, as this runs for each event.
Time read_date_and_time(std::string_view text, const absl::TimeZone* zone) {
  const unsigned century = two_digits_at(text, 0);
  const unsigned year = two_digits_at(text, 2);
  const unsigned month = two_digits_at(text, 5);
  const unsigned day = two_digits_at(text, 8);
  if (century > 99 || year > 99 || month > 12 || day > 31) return kNoTime;
  const auto date = std::chrono::year(static_cast<int>(century * 100 + year)) / std::chrono::month(month) /
                    std::chrono::day(day);
  if (!date.ok()) return kNoTime;
  std::int64_t seconds = std::chrono::sys_days(date).time_since_epoch().count() * 86'400;
  Duration fraction = 0;
  text.remove_prefix(10);

  if (!text.empty()) {
    if (text.size() < 6 || (text[0] != 'T' && text[0] != ' ' && text[0] != 't') || text[3] != ':')
      return kNoTime;
    const unsigned hour = two_digits_at(text, 1);
    const unsigned minute = two_digits_at(text, 4);
    const bool has_second = text.size() >= 9 && text[6] == ':';
    const unsigned second = has_second ? two_digits_at(text, 7) : 0;
    if (hour > 23 || minute > 59 || second > 60) return kNoTime;
    seconds += hour * 3600 + minute * 60 + second;
    text.remove_prefix(has_second ? 9 : 6);
    if (has_second) fraction = take_fraction(text);
  }

  if (text.empty()) {
    if (zone != nullptr)
      seconds = absl::ToUnixSeconds(absl::FromCivil(absl::CivilSecond(1970) + seconds, *zone));
  } else if (text != "Z") {
    const std::optional<int> offset = parse_utc_offset(text.substr(text[0] == ' ' ? 1 : 0));
    if (!offset) return kNoTime;
    seconds -= *offset;
  }
  return narrow_nanoseconds(WideInteger{seconds} * kSecond + fraction);
}

Time read_any_usual_form(const Value& value, const absl::TimeZone* zone) {
  if (value.is_text() && starts_with_date(value.text())) return read_date_and_time(value.text(), zone);
  return read_unix_time(value);
}

/// The letters of the format's conversions.
std::string conversions_of(const std::string& format) {
  constexpr std::string_view kKnown = "aAbBcdDeFfhHIklmMnprRsStTuwxXyYzZ%";
  std::string letters;
  for (std::size_t at = format.find('%'); at != std::string::npos; at = format.find('%', at + 1)) {
    const std::size_t start = at;
    at = std::min(format.find_first_not_of("EO*:0123456789", at + 1), format.size());
    if (at == format.size() || !kKnown.contains(format[at]))
      throw std::invalid_argument("`" + format.substr(start, at + 1 - start) +
                                  "` is not a supported strptime conversion");
    letters += format[at];
  }
  return letters;
}

}  // namespace

struct TimeFormat::Details {
  Duration unit = 0;
  std::string pattern;
  bool lacks_year = false;
  std::optional<absl::TimeZone> zone;

  void set_pattern(const std::string& format) {
    const std::string letters = conversions_of(format);
    if (letters.find_first_of("cdDeFsx") == std::string::npos) {
      throw std::invalid_argument("the time format `" + format +
                                  "` gives no date; write s, ms, us, ns or a strptime format such as "
                                  "%d/%m/%Y %H:%M:%S, or leave it out for RFC 3339");
    }
    lacks_year = letters.find_first_of("cDFsxyY") == std::string::npos;
    pattern = absl::StrReplaceAll(
        format,
        {{"%%", "%%"}, {"%S.%f", "%E*S"}, {"%f", "%E*f"}, {"%z", "%Ez"}, {"%Y", "%E4Y"}, {"%T", "%H:%M:%S"}});
    if (lacks_year) pattern.insert(0, "%Y ");
  }

  Time parse(absl::string_view text) const {
    absl::Time time;
    if (!absl::ParseTime(pattern, text, zone.value_or(absl::UTCTimeZone()), &time, nullptr)) return kNoTime;
    const Time nanoseconds = absl::ToUnixNanos(time);
    return nanoseconds == kNever ? kNoTime : nanoseconds;
  }

  /// As syslog writes it: in the latest year that does not put it more than a week ahead.
  Time parse_without_year(const std::string& text) const {
    const absl::Time latest = absl::Now() + absl::Hours(7 * 24);
    const absl::civil_year_t last_year = absl::ToCivilYear(latest, absl::UTCTimeZone()).year();
    for (absl::civil_year_t year = last_year; year >= last_year - 4; --year) {
      const Time time = parse(std::to_string(year) + ' ' + text);
      if (time != kNoTime && time <= absl::ToUnixNanos(latest)) return time;
    }
    return kNoTime;
  }

  Time read(const Value& value) const {
    if (unit != 0) return to_nanoseconds(value, unit);
    if (pattern.empty()) return read_any_usual_form(value, zone ? &*zone : nullptr);
    if (!value.is_text() && !value.is_number()) return kNoTime;
    std::string text;
    write_plain(value, text);
    return lacks_year ? parse_without_year(text) : parse(text);
  }
};

TimeFormat::TimeFormat(std::string_view format, std::string_view zone) {
  if (format.empty() && zone.empty()) return;
  Details details;
  if (!zone.empty()) details.zone = load_time_zone(zone);
  if (format == "s" || format == "ms" || format == "us" || format == "ns") {
    details.unit = *parse_duration("1" + std::string(format));
  } else if (!format.empty()) {
    details.set_pattern(std::string(format));
  }
  details_ = std::make_shared<const Details>(std::move(details));
}

Time TimeFormat::read(const Value& value) const {
  if (value.kind() == Value::Kind::integer && !details_) return read_unix_integer(value);  // The common case.
  if (value.kind() == Value::Kind::time) return value.integer();
  return details_ ? details_->read(value) : read_any_usual_form(value, nullptr);
}

}  // namespace weir

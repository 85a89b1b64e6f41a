#include "core/time_zone.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace weir {
namespace {

// Abseil opens any path that it is given and remembers every miss for good, and a name can come from input.
bool is_in_zone_database(const std::string& name) {
  const auto is_allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '/' || c == '_' || c == '-' || c == '+';
  };
  if (name.empty() || !absl::ascii_isupper(name[0]) || !std::ranges::all_of(name, is_allowed)) return false;
  if (name.contains("//")) return false;
  const char* const folder = std::getenv("TZDIR");
  std::error_code error;
  return is_regular_file(std::filesystem::path(folder != nullptr ? folder : "/usr/share/zoneinfo") / name,
                         error);
}

int two_digits_below(std::string_view text, int limit) {
  if (text.size() != 2 || !absl::ascii_isdigit(text[0]) || !absl::ascii_isdigit(text[1])) return -1;
  const int number = (text[0] - '0') * 10 + (text[1] - '0');
  return number < limit ? number : -1;
}

}  // namespace

std::optional<int> parse_utc_offset(std::string_view text) {
  if (text == "Z" || text == "z" || text == "UTC" || text == "GMT") return 0;
  if (text.size() < 3 || (text[0] != '+' && text[0] != '-')) return std::nullopt;
  const int hours = two_digits_below(text.substr(1, 2), 24);
  const int minutes = text.size() == 3 ? 0 : two_digits_below(text.substr(text[3] == ':' ? 4 : 3), 60);
  if (hours < 0 || minutes < 0) return std::nullopt;
  return (text[0] == '-' ? -60 : 60) * (hours * 60 + minutes);
}

absl::TimeZone load_time_zone(std::string_view name) {
  if (const std::optional<int> offset = parse_utc_offset(name)) return absl::FixedTimeZone(*offset);
  const std::string text(name);
  absl::TimeZone zone;
  if (is_in_zone_database(text) && absl::LoadTimeZone(text, &zone)) return zone;
  throw std::invalid_argument(
      "unknown time zone `" + text +
      "`; write UTC, an offset such as +01:00, or a name from the tzdata package such as "
      "Europe/Paris");
}

}  // namespace weir

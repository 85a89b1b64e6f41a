#pragma once

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace weir::bench {

using Integer = std::int64_t;
using Milliseconds = std::int64_t;

inline constexpr Milliseconds kOneSecond = 1000;
inline constexpr Milliseconds kOneMinute = 60 * kOneSecond;

/// How the same events are written.
enum class Layout : std::uint8_t {
  usual,     ///< With four fields that no rule reads.
  bare,      ///< Without them.
  large,     ///< With nested fields that make 5 kB.
  rfc3339,   ///< Times as text.
  shuffled,  ///< The milliseconds in random order.
};

/// Writes a folder: `input.jsonl`, and for each rule set that runs on it, `RULES.expected`.
/// A stream spans five minutes whatever its length, so a short one is a miniature of a long one.
class Stream {
 public:
  Stream(std::filesystem::path folder, Integer events, Layout layout);

  /// Moves to the next event, which must then be written. False at the end.
  bool next();
  Integer events() const { return events_; }
  Integer id() const { return id_; }
  Integer id_in_millisecond() const { return id_in_millisecond_; }
  Milliseconds now() const { return now_; }

  void reseed(std::uint64_t seed) { random_.seed(seed); }
  // The standard distributions differ between libraries; the engine itself does not.
  Integer below(Integer bound) { return static_cast<Integer>(random_() % static_cast<std::uint64_t>(bound)); }
  double fraction() { return (static_cast<double>(random_() >> 11) + 0.5) * 0x1p-53; }
  bool chance(double probability) { return fraction() < probability; }
  template <typename Choices>
  const auto& pick(const Choices& choices) {
    return choices[below(std::ssize(choices))];
  }

  /// Writes the present event, with `fields` as JSON members, and gives its text.
  std::string write(std::string_view kind, std::string_view fields);

  /// Notes a record that the rule set `rules` must emit. `data` is JSON members.
  void expect(const std::string& rules, std::string_view rule, Milliseconds time, std::string_view data,
              bool cleared = false);
  /// The same, now, for a rule that is named after its rule set.
  void expect(const std::string& rules, std::string_view data) { expect(rules, rules, now_, data); }

  /// Any other file in the folder.
  std::ostream& file(const std::string& name);
  /// Starts `RULES.yaml` with one event type, up to its list of rules.
  std::ostream& start_rules(const std::string& rules, std::string_view kind);

  void finish();

 private:
  std::string unread_fields();

  std::filesystem::path folder_;
  Integer events_;
  Layout layout_;
  Integer id_ = -1;
  Integer id_in_millisecond_ = 0;
  Milliseconds now_ = 0;
  std::mt19937_64 random_{1};
  std::map<std::string, std::ofstream> files_;
  std::map<Milliseconds, std::string> held_for_shuffle_;
};

/// Scatters small numbers over 32 bits, one to one.
inline std::uint32_t scatter(Integer number) { return static_cast<std::uint32_t>(number + 1) * 2654435761U; }

/// A key of 12 bytes, given a prefix of three.
inline std::string key(std::string_view prefix, Integer number) {
  return fmt::format("{}-{:08x}", prefix, scatter(number));
}

/// In quotes.
std::string rfc3339(Milliseconds time);
std::string ipv4(std::uint32_t address);

/// The plainest model of `last`: a list for each key.
class Windows {
 public:
  struct Member {
    Milliseconds time;
    Integer value;
  };

  explicit Windows(Milliseconds length) : length_(length) {}

  std::vector<Member>& at(Integer key, Milliseconds now);
  const std::vector<Member>& add(Integer key, Milliseconds now, Integer value = 0);

 private:
  Milliseconds length_;
  std::unordered_map<Integer, std::vector<Member>> members_;
};

// Each writes a stream, and works out its records without any of the engine's code.
void filter(Stream& stream);
void enrich(Stream& stream);
void threshold(Stream& stream);
void sequence(Stream& stream);
void absence(Stream& stream);
void messages(Stream& stream);
void lists(Stream& stream);
void payments(Stream& stream);
void hot_key(Stream& stream);
void joins(Stream& stream);
void churn(Stream& stream);
void stored(Stream& stream);

// These note only which events are attacks, since the rules that meet them are not the benchmark's own.
void windows_office(Stream& stream);
void windows_servers(Stream& stream);

}  // namespace weir::bench

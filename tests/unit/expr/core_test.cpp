#include <absl/time/clock.h>
#include <gtest/gtest.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "core/equality.h"
#include "core/exact_sum.h"
#include "core/field.h"
#include "core/json.h"
#include "core/search_near.h"
#include "core/suggest.h"
#include "core/time_text.h"
#include "expr/literal_set.h"

namespace weir {
namespace {

using Table = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::string json_of(const Value& value) {
  std::string text;
  write_json(value, text);
  return text;
}

class Core : public testing::Test {
 protected:
  Value parse(std::string_view json) { return parse_json(json, arena_).value(); }
  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::string read_time(const TimeFormat& format, std::string_view json) {
    const Time time = format.read(parse(json));
    std::string text;
    if (time != kNoTime) write_time(time, text);
    return text;
  }

  /// The same `shape` always gives equal values, spelled at random; each `meaning` is one class of them.
  std::string spell(std::minstd_rand& shape, int depth, std::string& meaning) {
    static const std::vector<std::vector<std::string>> kClasses{
        {"7", "7.0", R"("7")", "7e0"},
        {"0", "-0.0", R"("0")"},
        {R"("-0")"},
        {R"("07")"},
        {R"("7.0")"},
        {"7.5"},
        {R"("7.5")"},
        {"null"},
        {"true"},
        {"1"},
        {R"("")"},
        {"9007199254740993", R"("9007199254740993")"},
        {"9007199254740992", "9007199254740992.0"},
        {"10000000000000000000", "1e19", R"("10000000000000000000")"},
        {"-9223372036854775808", "-9223372036854775808.0", R"("-9223372036854775808")"},
        {"18446744073709551616", R"("18446744073709551616")"},
        {"18446744073709551616.0"},
        {R"("text of more than 14 bytes")", R"("\u0074ext of more than 14 bytes")"}};
    const std::size_t choice = shape() % (kClasses.size() + (depth > 0 ? 12 : 0));
    if (choice < kClasses.size()) {
      meaning += std::to_string(choice) + ",";
      return kClasses[choice][below(kClasses[choice].size())];
    }
    const bool is_map = choice % 2 == 0;
    std::vector<std::string> items(shape() % 8 == 0 ? 20 : shape() % 3);
    meaning += is_map ? '{' : '[';
    for (std::size_t i = 0; i < items.size(); ++i)
      items[i] = (is_map ? '"' + std::to_string(i) + "\":" : "") + spell(shape, depth - 1, meaning);
    meaning += ')';
    if (is_map) std::ranges::shuffle(items, random_);
    std::string json;
    for (const std::string& item : items) json += (json.empty() ? "" : ",") + item;
    return is_map ? '{' + json + '}' : '[' + json + ']';
  }

  std::string random_word(std::size_t shortest, std::size_t longest) {
    std::string word(shortest + below(longest - shortest + 1), ' ');
    for (char& c : word) c = "ab\xc3"[below(3)];
    return word;
  }

  Arena arena_;
  std::mt19937_64 random_{2027};
};

TEST_F(Core, EqualityAndHashAgreeWithMeaning) {
  std::vector<std::pair<Value, std::string>> values;
  for (unsigned i = 0; i < 600; ++i) {
    std::minstd_rand shape(i / 3 * 7919 + 1);
    std::string meaning;
    const std::string json = spell(shape, 2, meaning);
    values.emplace_back(json[0] == '{' && i % 3 == 0 ? copy(Value::of_json(json), arena_) : parse(json),
                        meaning);
  }
  for (const auto& [left, left_meaning] : values) {
    const std::uint64_t left_hash = hash(left);
    for (int i = 0; i < 600; i += 1 + static_cast<int>(below(4))) {
      const auto& [right, right_meaning] = values[i];
      ASSERT_EQ(equal(left, right), left_meaning == right_meaning)
          << json_of(left) << " and " << json_of(right);
      if (left_meaning == right_meaning) {
        ASSERT_EQ(left_hash, hash(right)) << json_of(left) << " and " << json_of(right);
        ASSERT_TRUE(!is_canonical(left) || !is_canonical(right) || left.same_bits(right));
      }
    }
  }
}

TEST_F(Core, SumsExactlyInAnyOrder) {
  ExactSum sum;
  for (int round = 0; round < 2000; ++round) {
    const auto any_real = [&](int exponent) {
      return std::ldexp(static_cast<double>(static_cast<std::int64_t>(random_())), exponent);
    };
    const int exponent = static_cast<int>(below(1950)) - 1100;
    const double first = any_real(exponent);
    const double second = any_real(exponent + static_cast<int>(below(100)));
    const Value passing = Value::of_real(any_real(static_cast<int>(below(2000)) - 1100));
    sum.clear();
    for (const Value& number :
         {Value::of_real(first), passing, Value::of_integer(5), Value::of_real(second), Value::of_real(-5)})
      sum.add(number);
    sum.remove(passing);
    ASSERT_EQ(sum.result().real(), first + second);
  }
  sum.clear();
  for (const char* number : {"1e308", "1e308", "9007199254740993"}) sum.add(parse(number));
  EXPECT_TRUE(sum.result().is_null());
  for (int i = 0; i < 2; ++i) sum.remove(parse("1e308"));
  EXPECT_EQ(json_of(sum.result()), "9007199254740993");
}

TEST_F(Core, ReadsAndWritesJson) {
  for (const auto& [json, expected] :
       Table{{R"( {"a":1, "b":[ ], "a":{ }} )", R"({"b":[],"a":{}})"},
             {"[1e999,-1e-999,123456789012345678901,-9223372036854775809]",
              R"(["1e999",0,"123456789012345678901","-9223372036854775809"])"},
             {R"("\ud83d\ude00 \ud800\u0041 \udc00")", R"("😀 �A �")"},
             {R"("\u0000\u001f\"\\\/\n")", R"("\u0000\u001f\"\\/\n")"},
             {"[100000.0,0.1,1e-7,1.5e300,-0.0]", "[100000,0.1,1e-07,1.5e+300,0]"}}) {
    EXPECT_EQ(json_of(parse(json)), expected);
  }
  EXPECT_EQ(json_of(Value::of_text("a\xff\xc3é\xed\xa0\x80")), "\"a��é���\"");
  EXPECT_FALSE(parse_json(std::string(kMaxNesting, '[') + std::string(kMaxNesting, ']'), arena_));
}

TEST_F(Core, RefusesTheJsonThatSimdjsonRefuses) {
  const std::string valid = R"({"a":[1,-0.5,0,true,null,{}],"é\n\u0041":{"b":false,"c":1e1}})";
  const std::string_view noise = "{}[]\",:\\ \t0-+.eu\xc3\x80";
  simdjson::dom::parser parser;
  for (int round = 0; round < 20'000; ++round) {
    std::string json = valid;
    for (std::size_t edit = below(2); edit < 2; ++edit)
      json.replace(below(json.size()), below(2), below(2), noise[below(noise.size())]);
    ASSERT_EQ(parse_json(json, arena_).has_value(), parser.parse(json).error() == simdjson::SUCCESS) << json;
  }
}

TEST_F(Core, LooksUpTheLaterSpelling) {
  for (const auto& [json, expected] : Table{{R"({"a":{"b":1},"a.b":2})", "2"},
                                            {R"({"a.b":2,"a":{"b":1}})", "1"},
                                            {R"({"a.b":2,"a":{"c":1}})", "2"},
                                            {R"({"a":{"b":1},"a":3})", "null"},
                                            {R"({"a.b":2,"a":{"b":null}})", "null"},
                                            {R"({"a.bc":1,"":{"b":1}})", "null"}}) {
    EXPECT_EQ(json_of(lookup(Value::of_json(json), "a.b", arena_)), expected) << json;
  }
}

TEST_F(Core, ConvertsToDeclaredTypes) {
  using enum FieldType;
  const std::vector<std::tuple<std::string_view, FieldType, std::string_view>> table{
      {"7", string, R"("7")"},
      {"[7]", string, "null"},
      {R"("007")", integer, "7"},
      {"7.5", integer, "null"},
      {R"("7.5")", number, "7.5"},
      {R"("nan")", number, "null"},
      {R"("TRUE")", boolean, "true"},
      {"0", boolean, "false"},
      {"2", boolean, "null"},
      {"60", time, R"("1970-01-01T00:01:00Z")"},
      {"7", list, "[7]"},
      {"null", list, "null"}};
  for (const auto& [json, type, expected] : table)
    EXPECT_EQ(json_of(convert(parse(json), type, arena_)), expected) << json;
}

TEST_F(Core, ReadsTimesInEveryUsualForm) {
  for (const char* json : {"1700000004.123", R"("1700000004.123")", "1700000004123", "1700000004123.0",
                           R"("1700000004123000")", "1700000004123000000", R"("1.700000004123e9")",
                           R"("2023-11-14T22:13:24.123Z")", R"("2023-11-14 23:13:24,1230000009+0100")",
                           R"("2023-11-14t16:43:24.123 -05:30")", R"("2023-11-14T22:13:24.123")"}) {
    EXPECT_EQ(read_time({}, json), "2023-11-14T22:13:24.123Z") << json;
  }
  for (const auto& [json, expected] : Table{{"-0.25", "1969-12-31T23:59:59.75Z"},
                                            {"1700000004123.456", "2023-11-14T22:13:24.123456Z"},
                                            {R"("1700000004.123456789")", "2023-11-14T22:13:24.123456789Z"},
                                            {R"("2024-02-29")", "2024-02-29T00:00:00Z"},
                                            {R"("2024-02-29T10:30+01")", "2024-02-29T09:30:00Z"},
                                            {R"("2016-12-31T23:59:60Z")", "2017-01-01T00:00:00Z"}}) {
    EXPECT_EQ(read_time({}, json), expected) << json;
  }
  for (const char* json :
       {"null", "true", R"("")", "99999999999", "1e300", "18446744073709551615", "9223372036854775807",
        R"("2023-02-29T00:00:00Z")", R"("2023-01-01T24:00:00Z")", R"("9999-01-01T00:00:00Z")",
        R"("2023-01-01T00:00:00Zx")", R"("2023-01-01T00:00:00.Z")", R"("2023-0a-01T00:00:00Z")",
        R"("2023-01-01T00:00:00+1")"}) {
    EXPECT_EQ(read_time({}, json), "") << json;
  }
}

TEST_F(Core, ReadsBackTheTimesThatItWrites) {
  for (int round = 0; round < 2000; ++round) {
    const auto time = static_cast<Time>(random_());
    std::string text;
    write_time(time, text);
    ASSERT_EQ(text, absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", absl::FromUnixNanos(time), absl::UTCTimeZone()));
    ASSERT_EQ(TimeFormat().read(Value::of_text(text)), time);
  }
}

TEST_F(Core, ReadsTimesByFormatAndZone) {
  EXPECT_EQ(read_time({"ms", ""}, "1500"), "1970-01-01T00:00:01.5Z");
  EXPECT_EQ(read_time({"", "Europe/Paris"}, R"("2024-07-01 12:00:00")"), "2024-07-01T10:00:00Z");
  EXPECT_EQ(read_time({"", "Europe/Paris"}, R"("2024-07-01 12:00:00Z")"), "2024-07-01T12:00:00Z");
  EXPECT_EQ(read_time({"%d/%b/%Y:%H:%M:%S %z", ""}, R"("10/Oct/2000:13:55:36 -0700")"),
            "2000-10-10T20:55:36Z");
  EXPECT_EQ(read_time({"%F %T.%f", "+01:00"}, R"("2024-01-02 03:04:05.678")"), "2024-01-02T02:04:05.678Z");
  EXPECT_EQ(read_time({"%Y%m%d%H%M%S", ""}, "20240102030405"), "2024-01-02T03:04:05Z");
  EXPECT_EQ(read_time({"%m/%d/%y %I:%M %p", ""}, R"("1/2/24 3:04 PM")"), "2024-01-02T15:04:00Z");
  EXPECT_EQ(read_time({"%b %d %Y", ""}, R"("Jan  2 2024")"), "2024-01-02T00:00:00Z");
  EXPECT_EQ(read_time({"%F %T%z", ""}, R"("2024-01-02 03:04:05+01:00")"), "2024-01-02T02:04:05Z");
  EXPECT_EQ(read_time({"%F", ""}, R"("infinite-future")"), "");
  const absl::Time recent = absl::FromUnixSeconds(absl::ToUnixSeconds(absl::Now())) - absl::Hours(24 * 200);
  const std::string syslog = absl::FormatTime("%b %e %H:%M:%S", recent, absl::UTCTimeZone());
  EXPECT_EQ(TimeFormat("%b %d %H:%M:%S", "").read(Value::of_text(syslog)), absl::ToUnixNanos(recent));
  for (const char* format : {"yyyy-MM-dd", "%H:%M", "%F %Q", "%Y %j", "%F %"})
    EXPECT_THROW(TimeFormat(format, ""), std::invalid_argument) << format;
  for (const char* zone : {"Europe", "Paris", "Europe/../UTC", "localtime"})
    EXPECT_THROW(TimeFormat("", zone), std::invalid_argument) << zone;
}

TEST_F(Core, ReadsAndWritesDurations) {
  for (const char* text : {"0s", "250ms", "1h30m", "7d", "1m1ns"})
    EXPECT_EQ(format_duration(parse_duration(text).value()), text);
  for (const char* text : {"", "5", "s", "5 m", "-5m", "5x", "1h30", "1..5s", "999999d"})
    EXPECT_FALSE(parse_duration(text)) << text;
  for (const char* json : {"90", "90.0", R"("90")", R"("1.5m")"})
    EXPECT_EQ(to_duration(parse(json)), 90 * kSecond) << json;
  EXPECT_EQ(to_duration(parse("-0.3")), -300 * kMillisecond);
  EXPECT_FALSE(to_duration(parse("true")));
}

TEST_F(Core, SuggestsOnlyNearNames) {
  const std::array<std::string_view, 4> names{"where", "when", "startsWith", "as"};
  for (const auto& [word, expected] :
       Table{{"wehre", "where"}, {"whn", "when"}, {"starts_with", "startsWith"}, {"x", ""}, {"filter", ""}})
    EXPECT_EQ(nearest_name(word, names), expected) << word;
}

TEST_F(Core, LiteralSetsAgreeWithTryingEachLiteral) {
  for (int round = 0; round < 300; ++round) {
    std::vector<std::string> words(below(20));
    const std::size_t shortest = below(10);
    for (std::string& word : words) word = random_word(shortest, shortest + 3);
    const Literals literals(words.begin(), words.end());
    const PrefixSet prefixes(literals);
    const SuffixSet suffixes(literals);
    const SubstringSet parts(literals);
    for (int probe = 0; probe < 20; ++probe) {
      const std::string text =
          random_word(0, 2) +
          (words.empty() || probe % 2 == 0 ? random_word(0, 12) : words[below(words.size())]) +
          random_word(0, 2);
      ASSERT_EQ(prefixes.matches(text),
                std::ranges::any_of(words, [&](const auto& word) { return text.starts_with(word); }));
      ASSERT_EQ(suffixes.matches(text),
                std::ranges::any_of(words, [&](const auto& word) { return text.ends_with(word); }));
      ASSERT_EQ(parts.matches(text), std::ranges::any_of(words, [&](const auto& word) {
                  return text.find(word) != std::string::npos;
                }));
    }
  }
}

TEST(SearchNear, FindsThePointFromAnyGuess) {
  for (std::size_t size = 0; size < 20; ++size) {
    std::vector<std::size_t> places(size);
    std::iota(places.begin(), places.end(), 0);
    for (std::size_t point = 0; point <= size; ++point) {
      const auto precedes = [&](std::size_t place) { return place < point; };
      for (std::size_t guess = 0; guess <= size; ++guess)
        ASSERT_EQ(partition_point_near<std::size_t>(places, guess, precedes), point) << size << ' ' << guess;
    }
  }
}

}  // namespace
}  // namespace weir

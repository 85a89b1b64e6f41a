#include "sources/file_framer.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "core/json.h"
#include "sources/file_bytes.h"
#include "sources/file_lines.h"

namespace weir {
namespace {

using Lines = std::vector<std::string>;

/// Each line as "origin:text", with "bad" for what the engine would reject.
Lines frame_in_pieces(std::string_view input, const std::string& unwrap, std::size_t piece) {
  JsonFramer framer(unwrap);
  for (std::size_t at = 0; at < input.size(); at += piece) framer.feed(input.substr(at, piece));
  framer.finish();
  Lines result;
  std::string_view rest = framer.lines().text;
  for (const LineOrigin& origin : framer.lines().origins) {
    const std::string_view text = take_line(rest);
    Arena arena;
    const bool good = text.starts_with('{') && parse_json(text, arena);
    result.push_back(fmt::format("{}:{}", origin.line, good ? text : "bad"));
  }
  EXPECT_EQ(rest, "");
  return result;
}

Lines frame(std::string_view input, const std::string& unwrap = "") {
  Lines whole = frame_in_pieces(input, unwrap, input.size());
  EXPECT_EQ(frame_in_pieces(input, unwrap, 1), whole);
  return whole;
}

/// Whether the text is passed on as it is.
bool is_taken_for_lines(const std::string& input) {
  bool reframed = false;
  const Engine::Reader lines = read_json_lines(read_text_then(input), "", [&](auto) { reframed = true; });
  std::string text;
  while (append_read(lines, text) != 0) continue;
  return !reframed && text == input;
}

TEST(JsonFramer, FindsObjectsInAnyLayout) {
  EXPECT_EQ(frame("{\r\n  \"a\": \"x }\\\" \\\\\"\r\n}\r\n\r\n{\"b\": [1, {}]}{}"),
            (Lines{R"(1:{"a":"x }\" \\"})", R"(5:{"b":[1,{}]})", "5:{}"}));
  EXPECT_EQ(frame("[{\n \"a\": 1\n}, {\n \"a\": 2\n}]\n[]\n[{}]"),
            (Lines{R"(1:{"a":1})", R"(3:{"a":2})", "7:{}"}));
  EXPECT_EQ(frame("{\n\"a\": [\n{\n},\n{\n}\n]\n}"), (Lines{R"(1:{"a":[{},{}]})"}));
}

TEST(JsonFramer, JoiningLinesRepairsNothing) {
  EXPECT_EQ(frame("{\"a\": 1\n 2}\n{\"a\": tr ue}\n{\"a\": \"x\n y\"}\n{}"),
            (Lines{"1:bad", "3:bad", "4:bad", "6:{}"}));
}

TEST(JsonFramer, ElementsThatAreNotObjectsAreBadOneByOne) {
  EXPECT_EQ(frame(R"([1, "a,]", {}, [{}], null])"), (Lines{"1:bad", "1:bad", "1:{}", "1:bad", "1:bad"}));
  EXPECT_EQ(frame(R"([{"a":1,{"a":2},{"a":3}])"), (Lines{"1:bad", R"(1:{"a":2})", R"(1:{"a":3})"}));
}

TEST(JsonFramer, ReportsAListWithNoEnd) {
  EXPECT_EQ(frame("[\n {},\n {}"), (Lines{"2:{}", "3:{}", "1:bad"}));
  EXPECT_EQ(frame("[\n {},\n {\"a\""), (Lines{"2:{}", "3:bad"}));
}

TEST(JsonFramer, UnwrapsOnlyThePath) {
  EXPECT_EQ(frame(R"({"x":{"a":{"b":[{"no":1}]}},"a":{"bb":[{}],"b":[{"a":{"b":[1]}}],"c":[{}]}})", "a.b"),
            (Lines{R"(1:{"a":{"b":[1]}})"}));
  EXPECT_EQ(frame("[{\"a.b\":[{}]},\n{\"\\u0061\":{\"b\":[]}},\n{\"a\":{\"b\":{}}}]", "a.b"),
            (Lines{"1:{}", "3:bad"}));
  EXPECT_EQ(frame("{\"r\":[{},{\"x\n{\"r\":[{\"y\":1}]}\n", "r"), (Lines{"1:{}", "1:bad", R"(2:{"y":1})"}));
}

TEST(JsonFramer, KeepsNoMoreThanTheLongestLine) {
  JsonFramer framer;
  framer.feed("[{\"a\":\"" + std::string(2 * kMaxLineBytes, 'x') + "\"},{}]");
  EXPECT_EQ(framer.lines().text.size(), kMaxLineBytes + 5);
  EXPECT_TRUE(framer.lines().text.ends_with("x\n{}\n"));
}

TEST(JsonFramer, AnObjectCutAnywhereCostsOnlyItself) {
  const std::string victim =
      "{\n  \"a\": [\n    1,\n    {\n      \"b\": \"x\\\"y\"\n    }\n  ],\n  \"c\": {}\n}";
  for (std::size_t size = 1; size < victim.size(); ++size) {
    const std::string cut = victim.substr(0, size) + '\n';
    const auto next = std::ranges::count(cut, '\n') + 1;
    EXPECT_EQ(
        frame(cut + "{\n  \"n\": 1\n}\n{\n  \"n\": 2\n}\n"),
        (Lines{"1:bad", fmt::format(R"({}:{{"n":1}})", next), fmt::format(R"({}:{{"n":2}})", next + 3)}))
        << cut;
  }
}

TEST(JsonFramer, ALostByteInAListCostsOnlyItsObject) {
  const std::string victim = "{\n    \"a\": [\n      1\n    ],\n    \"b\": {\n      \"c\": \"x\"\n    }\n  }";
  for (std::size_t at = 0; at < victim.size(); ++at) {
    const std::string input =
        "[\n  {},\n  " + std::string(victim).erase(at, 1) + ",\n  {\n    \"n\": 1\n  }\n]";
    const Lines lines = frame(input);
    EXPECT_EQ(lines.front(), "2:{}") << input;
    EXPECT_TRUE(lines.back().ends_with(R"(:{"n":1})")) << input;
    EXPECT_LE(lines.size(), 4U) << input;
  }
}

TEST(JsonFramer, AnyBytesGiveTheSameLinesHoweverTheyAreSplit) {
  const std::vector<std::string> parts{"{",  "}",  "[", "]", ",",      ":",       "\"",
                                       "\\", "\n", " ", "1", "\"r\":", "{\"r\":["};
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string input;
    for (int i = 0; i < 24; ++i) input += parts[random() % parts.size()];
    const char* const unwrap = round % 2 == 0 ? "" : "r";
    ASSERT_EQ(frame_in_pieces(input, unwrap, 1), frame_in_pieces(input, unwrap, input.size())) << input;
  }
}

TEST(ReadJsonLines, ABadFirstLineDoesNotChangeTheForm) {
  for (const std::string first :
       {"[", "{", "{\"a\":", "{\"a\":[", "[{\"a\":1}]", "[INFO] up", "a,b,c", "\"", "}", "{}{}"})
    EXPECT_TRUE(is_taken_for_lines(first + "\n{\"a\": 1}\n{\"a\": 2}\n")) << first;
  for (const std::string other : {"[\n{\"a\": 1}\n]", "{}\n{\n}", "{}{}"})
    EXPECT_FALSE(is_taken_for_lines(other)) << other;
}

}  // namespace
}  // namespace weir

#include "pipeline/object_reader.h"

#include <gtest/gtest.h>

#include "samples.h"
#include "weir/engine.h"

namespace weir {
namespace {

using Lines = std::vector<std::string>;

/// Writes down each visit as the line's number, then its slots or why it was rejected.
class Transcript : public ObjectReader::Visitor {
 public:
  explicit Transcript(const std::vector<Field>& fields = {{""}}) : reader(fields), width_(fields.size()) {}

  Transcript& read(const std::string& block) {
    // Padding that would complete a cut-off line, were it ever taken for input.
    const std::string padded = block + std::string(kBlockPadding, '}');
    line_count += reader.read({padded.data(), block.size()}, *this);
    return *this;
  }

  void object(const ObjectReader::Line& line, Value* slots) override {
    note(line);
    for (std::size_t i = 0; i < width_; ++i) visits.back() += " " + as_json(slots[i]);
    slots[width_] = Value::of_integer(1);
  }

  void reject(const ObjectReader::Line& line, RejectReason reason, std::string_view cause) override {
    note(line);
    visits.back() +=
        std::array{" invalid", " no object", " long", " deep"}.at(static_cast<std::size_t>(reason));
    causes.emplace_back(cause);
  }

  ObjectReader reader;
  Lines visits;
  Lines texts;
  Lines causes;
  std::uint32_t line_count = 0;

 private:
  void note(const ObjectReader::Line& line) {
    visits.push_back(std::to_string(line_count + line.number));
    texts.emplace_back(line.text);
  }

  std::size_t width_;
};

TEST(ObjectReader, TakesLinesAsPeopleSaveThem) {
  const std::string block =
      "{\"a\":1}\r\n\r\n \t\n  {\"a\":2} \n\xEF\xBB\xBF{\"a\":3}\r\n\xEF\xBB\xBF\n{}\n\n";
  Transcript transcript;
  transcript.read(block);
  EXPECT_EQ(transcript.visits, (Lines{R"(0 {"a":1})", R"(3 {"a":2})", R"(4 {"a":3})", "6 {}"}));
  EXPECT_EQ(transcript.texts, (Lines{R"({"a":1})", R"(  {"a":2} )", "\xEF\xBB\xBF{\"a\":3}", "{}"}));
  EXPECT_EQ(transcript.line_count, 8U);
}

TEST(ObjectReader, WantsExactlyOneObjectOnEachLine) {
  EXPECT_EQ(Transcript().read("{}\n{}{}\n{}\n").visits, (Lines{"0 {}", "1 invalid", "2 {}"}));
  EXPECT_EQ(Transcript().read("{\"a\":\n1}\n{}\n").visits, (Lines{"0 invalid", "1 invalid", "2 {}"}));
  EXPECT_EQ(Transcript().read("{ \n}\n").visits, (Lines{"0 invalid", "1 invalid"}));
  EXPECT_EQ(Transcript().read("[{}]\n7\n{}\n{\"a\":1\n").visits,
            (Lines{"0 no object", "1 no object", "2 {}", "3 invalid"}));
}

TEST(ObjectReader, NamesTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{{"{\"a\":\"\xff\"}", "UTF-8"},
                                                               {R"({"a":"b)", "closing quote"},
                                                               {"{\"a\":\"\t\"}", "control character"},
                                                               {R"({"a":"C:\q"})", "backslash"},
                                                               {R"({"a":1,)", "on one line"},
                                                               {"hello", "not JSON"},
                                                               {R"({"a":01})", "number"},
                                                               {"[]", "list"}};
  for (const auto& [line, cause] : cases)
    EXPECT_NE(Transcript().read(line + "\n").causes.at(0).find(cause), std::string::npos) << line;
}

TEST(ObjectReader, TakesHugeNumbersAndLoneSurrogates) {
  Transcript transcript({{"a"}});
  transcript.read(R"({"a":123456789012345678901234567890}
{"a":2,"b":1e999}
{"a":"\ud800"}
)");
  EXPECT_EQ(transcript.visits, (Lines{R"(0 "123456789012345678901234567890")", "1 2", "2 \"\uFFFD\""}));
}

TEST(ObjectReader, LimitsDepth) {
  for (const std::string innermost : {"", "1"}) {
    const auto nested = [&](std::size_t depth) {
      return R"({"a":1,"s":"[\"[","b":)" + std::string(depth - 1, '[') + innermost +
             std::string(depth - 1, ']') + "}\n";
    };
    EXPECT_EQ(Transcript({{"a"}}).read(nested(kMaxDepth) + nested(kMaxDepth + 1) + nested(100'000)).visits,
              (Lines{"0 1", "1 deep", "2 deep"}));
    EXPECT_EQ(Transcript({{"a"}}).read(nested(kMaxDepth + 1)).visits, Lines{"0 deep"});
  }
}

TEST(ObjectReader, LimitsLength) {
  const auto of_size = [](std::size_t size) {
    return R"({"a":1,"b":")" + std::string(size - 14, 'x') + "\"}";
  };
  const std::string block =
      of_size(kMaxLineBytes) + "\r\n" + of_size(kMaxLineBytes + 1) + "\n" + of_size(20) + "\n";
  EXPECT_EQ(Transcript({{"a"}}).read(block).visits, (Lines{"0 1", "1 long", "2 1"}));
}

TEST(ObjectReader, RemembersWhichFieldsItHasSeen) {
  Transcript transcript({{"a"}, {"b.c"}, {"b.d"}});
  transcript.read("{\"b\":{\"c\":1}}\n{}\n");
  EXPECT_FALSE(transcript.reader.has_seen(0));
  EXPECT_TRUE(transcript.reader.has_seen(1));
  EXPECT_FALSE(transcript.reader.has_seen(2));
}

std::string random_path(Chooser& choose, std::size_t most_parts) {
  return choose.several(1, most_parts, ".", [&] {
    if (!choose.one_in(4)) return choose.pick({"a", "b"});
    return choose.pick({"", "sevench", "eightchr", "a rather long key, number 1, at that",
                        "a rather long key, number 2, at that"});
  });
}

std::string random_object(Chooser& choose, int depth);

std::string random_json(Chooser& choose, int depth) {
  if (depth > 0 && choose.one_in(2)) return random_object(choose, depth - 1);
  if (depth > 0 && choose.one_in(4))
    return "[" + choose.several(0, 3, ",", [&] { return random_json(choose, depth - 1); }) + "]";
  if (choose.one_in(60)) return choose.pick({"1e999", "99999999999999999999", R"("\udc00")"});
  return choose.pick({"null", "true", "false", "7", "-7", "1.5", "1e2", "18446744073709551615", R"("7")",
                      R"("C:\\a\\\"b\"\/\t\\")", R"("")", R"("fourteen bytes")", R"("fifteen bytes..")",
                      R"("\u00e9\n\u0000")", R"("2027-01-02T10:00:05Z")"});
}

std::string random_object(Chooser& choose, int depth) {
  const auto member = [&] {
    const std::string key = choose.one_in(20) ? choose.pick({"\\u0061", "a\\u0000"}) : random_path(choose, 2);
    return "\"" + key + "\":" + random_json(choose, depth);
  };
  return "{" + choose.several(0, 4, ", ", member) + "}";
}

TEST(ObjectReader, GivesWhatLookupAndConvertGive) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    Chooser choose(seed);
    std::vector<Field> fields(1 + choose.below(8));
    for (Field& field : fields)
      field = {random_path(choose, 3),
               choose.one_in(3) ? static_cast<FieldType>(choose.below(7)) : FieldType::any};
    Transcript transcript(fields);
    for (int number = 0; number < 40; ++number) {
      const std::string line = random_object(choose, 3);
      Arena arena;
      std::string expected = std::to_string(number);
      for (const auto& [path, type] : fields)
        expected += " " + as_json(convert(lookup(Value::of_json(line), path, arena), type, arena));
      ASSERT_EQ(transcript.read(line + "\n").visits.back(), expected) << "seed " << seed << ": " << line;
    }
  }
}

constexpr int kDamagedLines = 20'000;

std::string random_number(Chooser& choose) {
  const auto digits = [&] {
    return choose.several(1, 21, "", [&] { return std::to_string(choose.below(10)); });
  };
  return choose.pick({"", "-"}) + (choose.one_in(4) ? "0" : digits()) +
         (choose.one_in(2) ? "." + digits() : "") +
         (choose.one_in(8) ? choose.pick({"e5", "E-3", "e+0", "e"}) : "");
}

TEST(ObjectReader, TakesJustWhatParseJsonTakes) {
  Chooser choose(1);
  Transcript transcript({{"a"}, {"a.b"}, {"n"}});
  std::size_t valid = 0;
  for (int number = 0; number < kDamagedLines; ++number) {
    std::string line = "{\"" + choose.pick({"n", "m"}) + "\":" + random_number(choose) + ",\"" +
                       choose.pick({"a", "z"}) + "\":" + random_json(choose, 2) + "}";
    while (choose.one_in(2)) {
      line.replace(
          1 + choose.below(line.size() - 1), choose.below(2),
          choose.pick({"",      " ", "\t", "\r", "\f", "\x1a", ",", ":", "\"", "\\",   "\\\\", "\\\"",
                       "\\u00", "[", "]",  "{",  "}",  "0",    "-", ".", "e",  "null", "é",    "\xc3"}) +
              choose.pick({"", "", " "}));
      if (line.size() == 1) line += '}';
    }
    Arena arena;
    std::string expected = std::to_string(number);
    if (const std::optional<Value> object = parse_json(line, arena)) {
      for (const char* path : {"a", "a.b", "n"}) expected += " " + as_json(lookup(*object, path, arena));
      ++valid;
    } else {
      expected += " invalid";
    }
    ASSERT_EQ(transcript.read(line + "\n").visits.back(), expected) << line;
  }
  EXPECT_GT(valid, kDamagedLines / 4);
}

TEST(ObjectReader, ReadsEscapesAtAnyPlaceInLongText) {
  Chooser choose(1);
  const auto text = [&] {
    return choose.several(0, 30, "", [&] {
      if (choose.one_in(200)) return choose.pick({R"(\q)", R"(\u00e9)", R"(\u00g9)"});
      if (choose.one_in(2)) return choose.pick({R"(\\)", R"(\\)", R"(\")", R"(\n)"});
      return std::string(choose.below(choose.one_in(8) ? 80 : 8), 'n');
    });
  };
  Transcript transcript({{"a"}, {"b"}});
  for (int round = 0; round < 500; ++round) {
    std::string block;
    Lines expected;
    for (int number = 3 * round; number < 3 * round + 3; ++number) {
      const std::string line =
          R"({"a":")" + text() + R"(","unread":")" + text() + R"(","b":")" + text() + "\"}";
      Arena arena;
      const std::optional<Value> object = parse_json(line, arena);
      expected.push_back(
          std::to_string(number) + " " +
          (object ? as_json(lookup(*object, "a", arena)) + " " + as_json(lookup(*object, "b", arena))
                  : "invalid"));
      block += line + '\n';
    }
    transcript.visits.clear();
    ASSERT_EQ(transcript.read(block).visits, expected) << block;
  }
}

TEST(ObjectReader, TellsManySimilarKeysApart) {
  std::vector<Field> fields;
  std::string line = R"({"field-50":0,"q\"":1)";
  std::string expected = "0";
  for (int i = 10; i < 50; ++i) {
    fields.push_back({"field-" + std::to_string(i)});
    line += ",\"" + fields.back().path + "\":" + std::to_string(i);
    expected += " " + std::to_string(i);
  }
  fields.push_back({"q\""});
  EXPECT_EQ(Transcript(fields).read(line + "}\n").visits, Lines{expected + " 1"});
}

TEST(ObjectReader, GivesTheSameWhereverBlocksAreCut) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Chooser choose(seed);
    const std::size_t line_count = seed % 50 == 0 ? 2000 : 8;
    Transcript one_by_one({{""}, {"a.b"}});
    std::string block;
    for (std::size_t i = 0; i < line_count; ++i) {
      std::string text =
          choose.pick({"", "", " "}) + random_object(choose, 2) + choose.pick({"\n", "\r\n", " \n\n"});
      if (choose.one_in(line_count / 2))
        text.insert(choose.below(text.size()),
                    choose.pick({"\n", "{}", "\"", "}", "{", "[", "\xff", "\\", ",", "1\n"}));
      block += text;
      for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
        end = text.find('\n', start) + 1;
        one_by_one.read(text.substr(start, end - start));
      }
    }
    Transcript at_once({{""}, {"a.b"}});
    at_once.read(block);
    ASSERT_EQ(at_once.visits, one_by_one.visits) << "seed " << seed;
    ASSERT_EQ(at_once.texts, one_by_one.texts) << "seed " << seed;
    ASSERT_EQ(at_once.causes, one_by_one.causes) << "seed " << seed;
    ASSERT_EQ(at_once.line_count, one_by_one.line_count) << "seed " << seed;
  }
}

}  // namespace
}  // namespace weir

#include "rules/yaml.h"

#include <gtest/gtest.h>

#include <random>

#include "core/json.h"

namespace weir {
namespace {

/// The document as JSON, or the first error as "line:column message".
std::string read(const std::string& text, const YamlRewrite& rewrite = {}) {
  try {
    Diagnostics diagnostics;
    const YamlFile file = YamlFile::parse(text, "test", diagnostics, rewrite);
    Arena arena;
    std::string json;
    write_json(read_value(file.root(), arena, diagnostics), json);
    diagnostics.throw_if_errors();
    return json;
  } catch (const LoadError& error) {
    const Diagnostic& first = error.diagnostics().front();
    return std::to_string(first.line) + ':' + std::to_string(first.column) + ' ' + first.message;
  }
}

bool mentions(const std::string& text, std::string_view part) { return text.contains(part); }

TEST(Yaml, TypesScalarsByTheCoreSchema) {
  EXPECT_EQ(read("[no, on, y, True, FALSE, 'true']"), R"(["no","on","y",true,false,"true"])");
  EXPECT_EQ(read("[010, 08, 0x10, 0o10, +5, -5, 1_000, '010', 1:30]"),
            R"([10,8,16,8,5,-5,"1_000","010","1:30"])");
  EXPECT_EQ(read("[.5, +2.5, 15e-1, 1.2.3, 2027-01-02]"), R"([0.5,2.5,1.5,"1.2.3","2027-01-02"])");
  EXPECT_EQ(read("[18446744073709551615, 18446744073709551616]"),
            R"([18446744073709551615,"18446744073709551616"])");
  EXPECT_EQ(read("a: ~\nb:\nnull: Null\nc: 'null'\nd: ''"),
            R"({"a":null,"b":null,"null":null,"c":"null","d":""})");
}

TEST(Yaml, ReadsFilesAsTheyAreSaved) {
  for (const std::string text :
       {"a: 1\nb: |\n  x\n  y\n", "\ufeffa: 1\r\nb: |\r\n  x\r\n  y\r\n", "a: 1\rb: |\r  x\r  y\r",
        "%YAML 1.2\n---\na:\t1\nb: \"x\\ny\\n\"\n...\n", "{\n\t\"a\": 1,\n\t\"b\": \"x\\ny\\n\"\n}"}) {
    EXPECT_EQ(read(text), R"({"a":1,"b":"x\ny\n"})") << text;
  }
}

TEST(Yaml, AcceptsWhatOnlyLooksLikeATrap) {
  EXPECT_EQ(read("a: '!x'\nb: x != y\nc: >-\n  !x # y\n'<<': 1"),
            R"({"a":"!x","b":"x != y","c":"!x # y","<<":1})");
  EXPECT_EQ(read("a:\n  - \"x\n    y\"\n  - 'it''s'\nb: {c: it's, d: }"),
            R"({"a":["x y","it's"],"b":{"c":"it's","d":null}})");
  EXPECT_EQ(read("a: &x {b: &y 'q'}\nc: *x\nd: *y"), R"({"a":{"b":"q"},"c":{"b":"q"},"d":"q"})");
  EXPECT_EQ(read("a: &x\n  b: \"c\n   d\"\ne: *x"), R"({"a":{"b":"c d"},"e":{"b":"c d"}})");
}

TEST(Yaml, RewritesValuesBeforeTypingThem) {
  const auto rewrite = [](std::string_view text, const SourcePosition&) {
    return text == "N" ? "4" : std::string(text);
  };
  EXPECT_EQ(read("N: N\nb: 'N'", rewrite), R"({"N":4,"b":"4"})");
}

TEST(Yaml, LimitsDepthAlsoThroughAliases) {
  const auto nested = [](std::size_t depth, const std::string& inside) {
    return std::string(depth, '[') + inside + std::string(depth, ']');
  };
  EXPECT_EQ(read(nested(YamlFile::kMaxDepth, "1")), nested(YamlFile::kMaxDepth, "1"));
  EXPECT_PRED2(mentions, read("a: &a " + nested(100, "") + "\nb: " + nested(100, "*a")), "nest deeper");
  EXPECT_PRED2(mentions, read(std::string(1'000'000, '[')), "nest deeper");
}

TEST(Yaml, LimitsTheTextThatAliasesRepeat) {
  std::string text = "a: &a " + std::string(100'000, 'x') + "\nb:\n";
  for (int i = 0; i < 200; ++i) text += "  - *a\n";
  EXPECT_PRED2(mentions, read(text), "aliases expand");
}

TEST(Yaml, StopsAtTooManyErrors) {
  std::string text;
  for (int i = 0; i < 1000; ++i) text += "- !x\n";
  Diagnostics diagnostics;
  try {
    YamlFile::parse(text, "test", diagnostics);
    FAIL();
  } catch (const LoadError& error) {
    EXPECT_EQ(error.diagnostics().size(), Diagnostics::kMaxErrors + 1);
  }
}

TEST(Yaml, GivesAValueOrAnErrorForAnyText) {
  const std::vector<std::string> pieces{"a",  ": ",   ":", "\n",  "  ",  "- ",  "[", "]",  "{", "}",
                                        ",",  "\"",   "'", "\\",  "&a ", "*a ", "!", " #", "|", ">-",
                                        "? ", "null", "~", "---", "...", "\t",  "é", "%",  "1", "\ufeff"};
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (auto length = random() % 12; length > 0; --length) text += pieces[random() % pieces.size()];
    ASSERT_NO_THROW(read(text)) << text;
  }
}

}  // namespace
}  // namespace weir

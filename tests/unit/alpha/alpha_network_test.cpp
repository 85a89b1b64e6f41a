#include "rete/alpha_network.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "expr/parser.h"
#include "expr/resolve.h"
#include "samples.h"

namespace weir {
namespace {

using Ids = std::vector<std::uint32_t>;

/// Facts have the fields a to z.
Location locate_letter(const Reference& reference) {
  return {Location::In::fact, static_cast<std::uint32_t>(reference.field.path[0] - 'a')};
}

std::vector<AlphaNetwork::Filter> parse_filters(const std::vector<std::string>& texts) {
  const auto field = [](const NameUse& use) { return make_reference({.field = {use.name}}); };
  std::vector<AlphaNetwork::Filter> filters;
  filters.reserve(texts.size());
  for (const std::string& text : texts) filters.push_back(conjuncts(resolve(parse_expression(text), field)));
  return filters;
}

struct Trial {
  explicit Trial(const std::vector<std::string>& texts, std::size_t types = 0)
      : filters(parse_filters(texts)), network(filters, locate_letter, types), matcher(network) {}

  const Ids& match(const std::string& json) {
    arena.reset();
    text = json;
    const Value object = parse_json(text, arena).value();
    fact.fill({});
    for (const auto& [key, value] : object.map()) fact.at(key.text()[0] - 'a') = value;
    context = {.fact = fact.data(), .arena = &arena};
    matcher.match(context);
    EXPECT_EQ(context.errors, 0U);
    return matcher.passed();
  }

  std::vector<AlphaNetwork::Filter> filters;
  AlphaNetwork network;
  AlphaNetwork::Matcher matcher;
  Arena arena;
  std::string text;
  std::array<Value, 26> fact;
  Context context;
};

/// The pattern with each # replaced by 0, then by 1, and so on.
std::vector<std::string> numbered(const std::string& pattern, int count) {
  std::vector<std::string> texts;
  for (int i = 0; i < count; ++i) {
    std::string& text = texts.emplace_back();
    for (const char byte : pattern) text += byte == '#' ? std::to_string(i) : std::string(1, byte);
  }
  return texts;
}

TEST(AlphaNetwork, IndexesEachKindOfTest) {
  const std::vector<std::array<std::string, 3>> cases{
      {"k == 'x' && a == #", R"({"k":"x","a":"42"})", "hash on a"},
      {"a in [#, 'n#']", R"({"a":[42.0,"n42"]})", "hash on a"},
      {"'n#' in a", R"({"a":["n42","n42"]})", "hash on the elements of a"},
      {"a >= # && #.5 > a", R"({"a":42})", "range of a"},
      {"a.startsWith('/api/#/')", R"({"a":"/api/42/x"})", "prefix of a"},
      {"lower(a).endsWith('-#.exe')", R"({"a":"RUN-42.EXE"})", "suffix of lower(a)"},
      {"a.contains('<#>')", R"({"a":"<42> and <42>"})", "substring of a"},
      {R"(a.matches('(?i)^shared words\d+ id#;'))", R"({"a":"Shared words1 ID42;"})", "substring of a"},
      {"a.glob('*/d#/*.so')", R"({"a":"/d42/x.so"})", "substring of a"},
      {"inCidr(a, '10.#.0.0/16')", R"({"a":"10.42.1.1"})", "network of a"},
      {"inDomain(a, 'd#.example')", R"({"a":"www.D42.example"})", "domain of a"},
      {"a == # || b.startsWith('name-#.')", R"({"a":42,"b":"name-42."})", "hash on a or prefix of b"},
  };
  for (const auto& [pattern, fact, description] : cases) {
    Trial trial(numbered(pattern, 100));
    EXPECT_EQ(trial.match(fact), Ids{42}) << pattern;
    EXPECT_EQ(trial.match("{}"), Ids{}) << pattern;
    EXPECT_EQ(trial.network.describe(42), description);
  }
}

TEST(AlphaNetwork, PassesEveryFactThroughAnEmptyFilter) {
  EXPECT_EQ(Trial({"a == 1", "true", "false"}).match("{}"), Ids{1});
  EXPECT_EQ(Trial(std::vector<std::string>()).match("{}"), Ids{});
}

TEST(AlphaNetwork, BlamesAnErrorOnlyOnFiltersThatMeetIt) {
  Trial trial({"1 / a > 0", "size(b) > 1 && 1 / a > 0", "!(1 / a > 0)", "a == 0"});
  EXPECT_EQ(trial.match(R"({"a":0,"b":""})"), (Ids{2, 3}));
  EXPECT_EQ(trial.matcher.failed_with_error(), (Ids{0, 2}));
  EXPECT_EQ(trial.match(R"({"a":1,"b":""})"), Ids{0});
  EXPECT_EQ(trial.matcher.failed_with_error(), Ids{});

  Trial indexed(numbered("a.startsWith('#')", 5));
  indexed.match(R"({"a":true})");
  EXPECT_EQ(indexed.matcher.failed_with_error(), (Ids{0, 1, 2, 3, 4}));
}

TEST(AlphaNetwork, LeavesAHugeListInItsSet) {
  std::string list = "[-1";
  for (const std::string& item : numbered(", #", 5000)) list += item;
  std::vector<std::string> texts = numbered("a == #", 5);
  texts.push_back("a in " + list + "]");
  Trial trial(texts);
  EXPECT_EQ(trial.match(R"({"a":3})"), (Ids{3, 5}));
  EXPECT_EQ(trial.network.describe(5), "");
}

std::string random_scalar(Chooser& choose) {
  if (choose.one_in(2)) return "\"" + random_text(choose, 0, 5) + "\"";
  return choose.pick({"10", "10.0", R"("10")", R"("010")", R"("10.5")", "10.5", "-1", "0", "null", "true",
                      "false", "9007199254740992", "9007199254740993", "18446744073709551615",
                      R"("10.1.2.3")", R"("10.2.0.1")", R"("2001:db8::1")", R"("x.Ab.example")",
                      R"("ab.example.")"});
}

std::string random_value(Chooser& choose) {
  if (choose.one_in(30)) return R"({"ab":1,"10":2})";
  if (!choose.one_in(6)) return random_scalar(choose);
  return "[" + choose.several(0, 3, ",", [&] { return random_value(choose); }) + "]";
}

/// A network is likely to get indexes only if its tests are of few kinds: `kinds` are those to pick from.
std::string random_test(Chooser& choose, const std::vector<std::size_t>& kinds, int depth) {
  if (depth > 0 && choose.one_in(4)) {
    const auto part = [&] { return random_test(choose, kinds, depth - 1); };
    return choose.pick({"(", "(", "!("}) + choose.several(1, 3, choose.one_in(3) ? " && " : " || ", part) +
           ")";
  }
  const std::string subject = choose.pick({"a", "a", "b", "c", "lower(a)"});
  const auto call = [&](const std::string& name, const auto& make) {
    const auto quoted = [&] { return "'" + make() + "'"; };
    return name + "(" + subject + ", " +
           (choose.one_in(4) ? "[" + choose.several(0, 3, ", ", quoted) + "]" : quoted()) + ")";
  };
  const auto either_way = [&](const std::string& op, const std::string& constant) {
    return choose.one_in(3) ? constant + op + subject : subject + op + constant;
  };
  switch (kinds[choose.below(kinds.size())]) {
    case 0:
      return either_way(choose.pick({" == ", " == ", " == ", " != "}), random_value(choose));
    case 1:
      return subject + " in [" + choose.several(0, 20, ", ", [&] { return random_value(choose); }) + "]";
    case 2:
      return random_scalar(choose) + " in " + subject;
    case 3:
      return either_way(
          choose.pick({" < ", " <= ", " > ", " >= "}),
          choose.pick({"10", "10.5", "0", "-1.0", "9007199254740992", "9007199254740993", "'10'"}));
    case 4:
      return call(choose.pick({"startsWith", "endsWith"}), [&] { return random_text(choose, 0, 3); });
    case 5:
      return call("contains", [&] { return random_text(choose, 0, 4); });
    case 6:
      return call("matches", [&] { return random_regex(choose, 1); });
    case 7:
      return call("glob", [&] {
        return choose.several(1, 3, choose.one_in(4) ? "?" : "*", [&] { return random_text(choose, 0, 2); });
      });
    case 8:
      return call("inCidr", [&] {
        return choose.pick({"10.0.0.0/8", "10.1.0.0/16", "10.1.2.3", "10.2.0.0/31", "2001:db8::/32"});
      });
    case 9:
      return call("inDomain",
                  [&] { return choose.pick({"example", "AB.example", "b.example", "x.ab.example", "ab"}); });
    default:
      return choose.pick({"a == b", "b", "1 / c > 0", "a != c"});
  }
}

struct Agreement {
  /// Compares a network with trying each filter, on facts whose fields `make_value` gives.
  template <class MakeValue>
  void check(const std::vector<std::string>& texts, const MakeValue& make_value) {
    Trial trial(texts, texts.size() % 4);
    std::vector<std::vector<Evaluator>> alone(texts.size());
    for (std::uint32_t i = 0; i < texts.size(); ++i) {
      for (const ExprPtr& test : trial.filters[i]) alone[i].emplace_back(test, locate_letter);
      indexed += trial.network.describe(i).empty() ? 0 : 1;
      sifted += trial.network.describe(i).contains(" with ") ? 1 : 0;
    }

    for (int round = 0; round < 60; ++round) {
      const std::string fact = R"({"a":)" + make_value() + R"(,"b":)" + make_value() + R"(,"c":)" +
                               make_value() + R"(,"k":)" + std::to_string(round % 3) + "}";
      const Ids& passed = trial.match(fact);
      ASSERT_EQ(std::ranges::adjacent_find(passed, std::greater_equal()), passed.end());
      passes += passed.size();
      for (std::uint32_t i = 0; i < texts.size(); ++i) {
        Context context = trial.context;
        const bool holds =
            std::ranges::all_of(alone[i], [&](const Evaluator& test) { return test.holds(context); });
        ASSERT_EQ(std::ranges::binary_search(passed, i), holds) << texts[i] << " on " << fact;
        ASSERT_TRUE(context.errors != 0 || std::ranges::count(trial.matcher.failed_with_error(), i) == 0);
      }
    }
  }

  std::size_t passes = 0;
  std::size_t indexed = 0;
  std::size_t sifted = 0;
};

TEST(AlphaNetwork, AgreesWithTryingEachFilter) {
  Agreement agreement;
  for (unsigned seed = 0; seed < 120; ++seed) {
    Chooser choose(seed);
    std::vector<std::size_t> kinds{seed % 11};
    while (!choose.one_in(3)) kinds.push_back(choose.below(11));
    std::vector<std::string> texts(1 + choose.below(60));
    for (std::string& text : texts)
      text = choose.several(1, 3, " && ", [&] { return random_test(choose, kinds, 2); });
    ASSERT_NO_FATAL_FAILURE(agreement.check(texts, [&] { return random_value(choose); })) << "seed " << seed;
  }
  EXPECT_GT(agreement.passes, 5000U);
  EXPECT_GT(agreement.indexed, 1000U);
}

std::string random_words(Chooser& choose, std::size_t most) {
  return choose.several(1, most, "",
                        [&] { return choose.pick({"copy", "Copy", " -f", ".exe", "/", "é", "temp/"}); });
}

/// As detection rules are: lists of words on a few fields, joined to some depth, with exceptions.
std::string random_detection(Chooser& choose, int depth) {
  if (depth > 0 && !choose.one_in(3)) {
    const auto part = [&] { return random_detection(choose, depth - 1); };
    return choose.pick({"(", "(", "(", "!("}) +
           choose.several(2, choose.one_in(10) ? 12 : 3, choose.one_in(2) ? " && " : " || ", part) + ")";
  }
  if (choose.one_in(12))
    return choose.pick({"c == null", "k == 1", "k > 0", "a == b", "a.matches('y.*-f|^/')"});
  if (choose.one_in(10))
    return "asText(a).matches('" + choose.pick({"", "(?i)"}) + random_words(choose, 2) + ".*" +
           random_words(choose, 1) + "')";
  const std::string subject = choose.pick({"a", "lower(a)", "caseless(b)", "c"});
  const std::string words =
      "[" + choose.several(1, 4, ", ", [&] { return "'" + random_words(choose, 2) + "'"; }) + "]";
  if (choose.one_in(8)) return subject + " in " + words;
  return subject + choose.pick({".contains(", ".contains(", ".contains(", ".startsWith(", ".endsWith("}) +
         words + ")";
}

TEST(AlphaSieve, AgreesWithTryingEachFilter) {
  Agreement agreement;
  for (unsigned seed = 0; seed < 40; ++seed) {
    Chooser choose(seed);
    std::vector<std::string> texts(10 + choose.below(50));
    for (std::string& text : texts) {
      text =
          choose.pick({"", "k == 0 && ", "k in [0, 1] && "}) +
          choose.several(1, choose.one_in(8) ? 12 : 3, " && ", [&] { return random_detection(choose, 2); });
    }
    const auto text = [&] { return '"' + random_words(choose, choose.one_in(4) ? 2 : 40) + '"'; };
    const auto value = [&] {
      if (!choose.one_in(6)) return text();
      return choose.one_in(2) ? choose.pick({"null", "7"}) : "[" + choose.several(0, 3, ",", text) + "]";
    };
    ASSERT_NO_FATAL_FAILURE(agreement.check(texts, value)) << "seed " << seed;
  }
  EXPECT_GT(agreement.passes, 5000U);
  EXPECT_GT(agreement.sifted, 300U);
}

TEST(AlphaSieve, LeavesOutWhatATypeTests) {
  std::vector<std::string> texts =
      numbered("k.contains('kind') && a.endsWith('/run#') && b.contains('--flag#;')", 10);
  EXPECT_EQ(Trial(texts).network.describe(3).find("substring of k"), 0U);
  texts.insert(texts.begin(), "k.contains('kind')");
  EXPECT_EQ(Trial(texts, 1).network.describe(4), "suffix of a with substring of b");
}

TEST(AlphaSieve, StandsBehindTheTestsOfAType) {
  std::vector<std::string> texts = numbered("k == 1 && a.endsWith('/run#') && b.contains('--flag#;')", 10);
  std::ranges::copy(numbered("k == 2 && a.endsWith('/run#') && b.contains('--flag#;')", 10),
                    std::back_inserter(texts));
  Trial trial(texts);
  EXPECT_EQ(trial.match(R"({"k":2,"a":"/run3","b":"--flag2; --flag3;"})"), Ids{13});
  EXPECT_EQ(trial.network.describe(13), "suffix of a with substring of b");
  trial.match(R"({"k":2,"a":true})");
  EXPECT_EQ(trial.matcher.failed_with_error(), (Ids{10, 11, 12, 13, 14, 15, 16, 17, 18, 19}));
}

TEST(AlphaNetwork, FindsOverlappingRanges) {
  Chooser choose(1);
  std::vector<std::pair<std::size_t, std::size_t>> ranges(200);
  std::vector<std::string> texts;
  for (auto& [low, high] : ranges) {
    low = choose.below(200);
    high = choose.one_in(2) ? 400 - low : low + choose.below(30);
    texts.push_back("a >= " + std::to_string(low) + " && a < " + std::to_string(high));
  }
  Trial trial(texts);
  for (std::size_t point = 0; point <= 400; ++point) {
    Ids expected;
    for (std::uint32_t i = 0; i < ranges.size(); ++i) {
      if (point >= ranges[i].first && point < ranges[i].second) expected.push_back(i);
    }
    ASSERT_EQ(trial.match(R"({"a":)" + std::to_string(point) + "}"), expected) << point;
  }
}

}  // namespace
}  // namespace weir

#include <gtest/gtest.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <list>

#include "comparison.h"
#include "compiler/check.h"
#include "compiler/plan.h"
#include "core/equality.h"
#include "core/json.h"
#include "core/number.h"
#include "rules/yaml.h"
#include "scenario.h"

namespace weir::oracle {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> rule_files(const std::string& folder) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(fs::path(WEIR_SOURCE_DIR) / folder)) {
    if (entry.path().extension() == ".yaml") files.push_back(entry.path());
  }
  return files;
}

bool is_as_expected(const Value& expected, const Value& actual) {
  if (expected.kind() == Value::Kind::real && actual.is_number()) {
    return std::abs(expected.real() - to_real(actual)) <= 1e-9 * std::abs(expected.real());
  }
  if (expected.kind() != actual.kind()) return false;
  if (expected.is_list()) return std::ranges::equal(expected.list(), actual.list(), is_as_expected);
  if (expected.kind() != Value::Kind::map) return equal(expected, actual);
  return std::ranges::is_permutation(
      expected.map(), actual.map(), [](const Member& left, const Member& right) {
        return equal(left.key, right.key) && is_as_expected(left.value, right.value);
      });
}

void expect_test_passes(const Rules& rules, const Value& test, Arena& arena) {
  std::vector<std::string> lines;
  for (const Value& object : lookup(test, "input", arena).list()) write_json(object, lines.emplace_back());
  const Value advance = lookup(test, "advance", arena);
  const Duration length = advance.is_null() ? 0 : parse_duration(advance.text()).value();
  const Outcome outcome = run_procedure(rules.checked(), lines, length);

  EXPECT_EQ(first_difference(rules, lines, length, outcome, lines.size()), "");

  const std::span<const Value> expected = lookup(test, "expect", arena).list();
  ASSERT_EQ(outcome.records.size(), expected.size()) << testing::PrintToString(outcome.records);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    for (const auto& [key, value] : expected[i].map()) {
      const Value actual = lookup(parse_json(outcome.records[i], arena).value(), key.text(), arena);
      EXPECT_TRUE(key.text() == "time" ? TimeFormat().read(value) == TimeFormat().read(actual)
                                       : is_as_expected(value, actual))
          << key.text() << " of " << outcome.records[i];
    }
  }
}

TEST(BruteForce, PassesTheCasesAndTheCookbook) {
  int tests = 0;
  for (const std::string folder : {"tests/cases", "config/cookbook"}) {
    for (const fs::path& path : rule_files(folder)) {
      Diagnostics diagnostics;
      Arena arena;
      const YamlFile file = YamlFile::load(path, diagnostics);
      const Rules rules = Rules::load({path});
      for (const YamlNode& test : file.root().find("tests")->items) {
        SCOPED_TRACE(to_string(test.position));
        expect_test_passes(rules, read_value(test, arena, diagnostics), arena);
        ++tests;
      }
    }
  }
  EXPECT_GE(tests, 70);
}

TEST(Cookbook, EveryRuleIsSplitOverAllWorkers) {
  const std::vector<fs::path> recipes = rule_files("config/cookbook");
  EXPECT_GE(recipes.size(), 13);
  for (const fs::path& path : recipes) {
    const CheckedRules rules = check_rule_files({path});
    const Plan plan = make_plan(rules);
    for (std::size_t i = 0; i < rules.rules.size(); ++i) {
      EXPECT_TRUE(plan.rules[i].split) << rules.rules[i].position;
    }
  }
}

// clang-format off
/// Patterns for the text of a generated rule, which is one line.
const std::vector<std::string> kRuleFeatures{
    // Conditions and scopes.
    R"(\{exists: [abcxy])", R"(\{exists: [pqtu])", R"(\{not: [abcxy][^}]*last:)", R"(\{not: [abcxy][^}]*next:)",
    R"(\{not: [pqtu])", R"(\{aggregate: [pqtu])", R"(\{aggregate: [^}]*next:)", R"(last: \w+, next:)",
    R"(\{match: [^}]*nearest:)", R"(\{aggregate: [^}]*nearest:)", R"(next: ")", "since: .match", "until:",
    "within:", "every:", "current: false", R"(by: \[k, )", "by: .part", "test:", "let:", "each:",
    R"(when: \[\{match: [pqrz][^}]*\}, \{match: [ab])",
    // Joins.
    R"(m\d+\.\w in l)", R"([kj] in m\d+\.l)", R"(k == m\d+\.k && j == )", R"([" ]s == m\d)", R"([" ]v >= m\d)",
    R"(count\(v > m\d)", R"(now\(\))",
    // Aggregates.
    R"(count\(\))", R"(count\(f)", R"("sum\()", R"("avg\()", R"("min\(v)", R"("max\(v)", "stddev", "distinct",
    "oldest", "newest", R"(collect\(\w\))", R"(collect\(\w, )", "percentile",
    // Actions, and keys of a rule.
    "insert: [xy]", "insert: [tu]", R"(match: x.*\.h, 0\) < 2)", "update:", "delete:", R"(old\.v)",
    "derive: def0", "match: def0.*derive: def1", "message:", R"(d\d+: "m\d+")", R"(, for: \w+, (clear|then))",
    R"(for: ")", "fire: each_update", "clear:", "suppress:", "group:", "salience:", "labels:"};

const std::vector<std::string> kFileFeatures{
    "ttl:", "delete: gone", "fields:", "time: at", R"(kind in \[)", R"(key: \[\])", "name: r12,", R"(ts: "soon)",
    "n: 60,", R"(k: "\d")"};
// clang-format on

void cross_off(std::list<RE2>& unseen, const std::string& text) {
  unseen.remove_if([&](const RE2& feature) { return RE2::PartialMatch(text, feature); });
}

TEST(Generator, UsesEveryFeatureInRulesThatFire) {
  std::list<RE2> not_in_rules(kRuleFeatures.begin(), kRuleFeatures.end());
  std::list<RE2> not_in_files(kFileFeatures.begin(), kFileFeatures.end());
  for (std::uint64_t seed = 0; seed < 500 && !(not_in_rules.empty() && not_in_files.empty()); ++seed) {
    const Scenario scenario = generate(seed);
    cross_off(not_in_files, scenario.with_test("generated", {}));
    const std::vector<Part>& rules = scenario.file.items.back().items;
    const std::string text = scenario.rule_file();
    const auto is_new = [&](const RE2& feature) { return RE2::PartialMatch(text, feature); };
    if (std::ranges::none_of(not_in_rules, is_new)) continue;
    try {
      const Outcome outcome =
          run_procedure(check_rule_text(text, "generated"), scenario.lines(), scenario.advance);
      for (std::size_t i = 0; i < rules.size(); ++i) {
        if (outcome.firings[i] != 0) cross_off(not_in_rules, to_yaml(rules[i]));
      }
    } catch (const OverBudget&) {
      continue;
    }
  }
  for (const RE2& feature : not_in_rules) ADD_FAILURE() << "no rule that fired has " << feature.pattern();
  for (const RE2& feature : not_in_files) ADD_FAILURE() << "no file has " << feature.pattern();
}

#ifdef NDEBUG
constexpr std::uint64_t kDefaultRuleSets = 500;
#else
constexpr std::uint64_t kDefaultRuleSets = 100;
#endif

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

struct Trial {
  Rules rules;
  Outcome expected;
  std::string difference;
};

/// Throws LoadError and OverBudget.
Trial try_out(const Scenario& scenario, std::uint64_t seed) {
  Trial trial{Rules::parse(scenario.rule_file())};
  trial.expected = run_procedure(trial.rules.checked(), scenario.lines(), scenario.advance);
  try {
    trial.difference =
        first_difference(trial.rules, scenario.lines(), scenario.advance, trial.expected, seed);
  } catch (const std::exception& error) {
    trial.difference = std::string("the engine stopped: ") + error.what() + '\n';
  }
  return trial;
}

std::string smallest_report(const Scenario& scenario, Trial trial, std::uint64_t seed) {
  const Scenario smallest = shrink(scenario, [&](const Scenario& smaller) {
    try {
      Trial again = try_out(smaller, seed);
      if (again.difference.empty()) return false;
      trial = std::move(again);
      return true;
    } catch (const LoadError&) {
      return false;
    } catch (const OverBudget&) {
      return false;
    }
  });
  return trial.difference + '\n' + smallest.with_test("seed " + std::to_string(seed), trial.expected.records);
}

TEST(Engine, GivesTheRecordsOfTheBruteForceEvaluator) {
  const std::uint64_t first = setting("WEIR_SEED", 1000);
  const std::uint64_t count = setting("WEIR_RULE_SETS", kDefaultRuleSets);
  const fs::path in_hand =
      fs::temp_directory_path() / ("weir-rule-set-" + std::to_string(getpid()) + ".yaml");
  std::cout << "After a crash, the rule set is in " << in_hand << '\n' << std::flush;

  std::uint64_t discarded = 0, silent = 0, records = 0, rules = 0, split = 0, joining = 0, joining_split = 0;
  std::uint64_t fired = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const Scenario scenario = generate(seed);
    std::ofstream(in_hand) << scenario.with_test("seed " + std::to_string(seed), {});
    try {
      const Trial trial = try_out(scenario, seed);
      ASSERT_TRUE(trial.difference.empty()) << smallest_report(scenario, trial, seed);
      silent += trial.expected.records.empty() ? 1 : 0;
      records += trial.expected.records.size();
      const Plan plan = make_plan(trial.rules.checked());
      for (std::size_t i = 0; i < plan.rules.size(); ++i, ++rules) {
        const auto& conditions = trial.rules.checked().rules[i].conditions;
        const bool joins = std::ranges::count_if(conditions, &Condition::reads_facts) > 1;
        split += plan.rules[i].split ? 1 : 0;
        fired += trial.expected.firings[i] != 0 ? 1 : 0;
        joining += joins ? 1 : 0;
        joining_split += joins && plan.rules[i].split ? 1 : 0;
      }
    } catch (const OverBudget&) {
      ++discarded;
    }
  }
  fs::remove(in_hand);
  std::cout << count - discarded << " rule sets gave the same " << records << " records (" << silent
            << " gave none; " << discarded << " more were over budget).\nSplit over workers: " << split
            << " of " << rules << " rules, and " << joining_split << " of the " << joining << " that join. "
            << fired << " rules fired.\n";
  if (count < 100) return;
  EXPECT_LT(discarded + silent, count / 4);
  EXPECT_GT(fired, rules / 2);
  EXPECT_GT(joining_split, joining / 3);
}

}  // namespace
}  // namespace weir::oracle

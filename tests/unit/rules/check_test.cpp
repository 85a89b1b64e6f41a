#include "compiler/check.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "core/json.h"
#include "rules/keys.h"
#include "rules/text_file.h"
#include "rules/yaml.h"

namespace weir {
namespace {

namespace fs = std::filesystem;
using Part = Reference::Part;

const fs::path kSourceDir = WEIR_SOURCE_DIR;

std::string contents_of(const fs::path& path) { return read_whole_file(path, YamlFile::kMaxBytes); }

std::string warnings_of(const CheckedRules& rules) {
  std::string text;
  for (const Diagnostic& warning : rules.warnings) text += to_string(warning);
  return text;
}

CheckedRules with_rules(const std::string& rules) {
  return check_rule_text(R"(
vars: {limits: {high: 5}}
types:
  login: {where: kind == 'login'}
  account: {where: kind == 'account', key: [user]}
  mode: {where: kind == 'mode', key: []}
rules: [)" + rules + "]",
                         "rules");
}

Rule rule_of(const std::string& keys) { return with_rules("{name: r, " + keys + "}").rules.front(); }

std::vector<Reference> references_of(const ExprPtr& expr) {
  std::vector<Reference> references;
  for_each_reference(*expr, [&](const Reference& reference) { references.push_back(reference); });
  return references;
}

std::string constant_of(const ExprPtr& expr) {
  if (expr->op != Op::constant) return "not a constant";
  std::string json;
  write_json(expr->value(), json);
  return json;
}

TEST(BadRules, EachGetsItsMessages) {
  int count = 0;
  for (const auto& entry : fs::directory_iterator(kSourceDir / "tests/bad_rules")) {
    if (entry.path().extension() != ".yaml") continue;
    const std::string name = entry.path().filename();
    std::string said;
    try {
      said = warnings_of(check_rule_text(contents_of(entry.path()), name));
      EXPECT_TRUE(name.starts_with("warn_")) << name << " loads";
    } catch (const LoadError& error) {
      said = error.what();
      EXPECT_FALSE(name.starts_with("warn_")) << name << " does not load";
    }
    const fs::path golden = fs::path(entry.path()).replace_extension(".txt");
    if (std::getenv("WEIR_UPDATE_GOLDEN") != nullptr) std::ofstream(golden) << said;
    EXPECT_NE(said, "") << name;
    EXPECT_EQ(said, contents_of(golden));
    ++count;
  }
  EXPECT_GT(count, 50);
}

TEST(Check, TheCasesLoadWithoutWarnings) {
  for (const std::string name :
       {"absence", "accounts", "agenda", "aggregates", "chaining", "manners", "sequences", "values"}) {
    EXPECT_EQ(warnings_of(check_rule_files({kSourceDir / "tests/cases" / (name + ".yaml")})), "");
  }
}

TEST(Check, SoundJoinsAndWaitsGetNoWarning) {
  for (const std::string when : {
           "{match: login}, {match: mode}",
           "{match: login}, {not: account, where: user == 'root'}",
           "{match: login, as: l}, {match: account, as: a}, {test: a.user == l.user}",
           "{match: login, as: l}, {exists: account, where: user == l.from || user == l.to}",
           "{match: login}, {aggregate: login, last: 1m, compute: {n: count()}, as: g}, {test: g.n == 0}",
           "{aggregate: login, last: 1m, by: user, compute: {n: count(ok)}, as: g}, {test: g.n == 0}",
           "{match: login, as: l}, {not: login, where: a == l.a, next: 1m}, {exists: mode}",
       }) {
    EXPECT_EQ(warnings_of(with_rules("{name: r, when: [" + when + "]}")), "");
  }
}

TEST(Check, AWaitAfterAnEventGetsNoWarning) {
  EXPECT_EQ(warnings_of(with_rules(R"({name: r, when: [{match: login, as: l},
      {exists: login, where: ip == l.ip, next: 1m}, {not: login, where: ip == l.ip, next: 1m}]})")),
            "");
}

TEST(Check, FindsTheTrigger) {
  EXPECT_EQ(rule_of("when: [{match: account}, {not: login, last: 1m}, {match: login}]").trigger, 2);
  EXPECT_EQ(rule_of("when: [{aggregate: login, every: 1m, by: [user]}, {match: login, last: 1m}]").trigger,
            0);
  EXPECT_EQ(rule_of("when: [{match: account}, {exists: login, last: 1m}]").trigger, std::nullopt);
}

TEST(Check, ResolvesNamesByWhereTheyStand) {
  const Rule rule = rule_of(R"yaml(when: [
      {match: login, as: l},
      {match: account, as: a, where: "a.x == l.src.ip && this['l'] == old"},
      {aggregate: login, last: 1m, by: [src.ip], compute: {n: "collect(l.x, vars.limits.high)"}, as: g},
      {let: {p: g.ip.part, q: p}}],
    then: [{update: a, set: {n: old.n + q}}])yaml");
  EXPECT_EQ(references_of(rule.conditions[1].where), (std::vector<Reference>{{kThis, Part::field, {"x"}},
                                                                             {0, Part::field, {"src.ip"}},
                                                                             {kThis, Part::field, {"l"}},
                                                                             {kThis, Part::field, {"old"}}}));
  EXPECT_EQ(rule.conditions[2].by[0].name, "ip");
  EXPECT_EQ(rule.conditions[2].compute[0].function, AggregateFunction::collect);
  EXPECT_EQ(rule.conditions[2].compute[0].parameter, 5);
  EXPECT_EQ(references_of(rule.conditions[3].values[0].expr),
            (std::vector<Reference>{{2, Part::output, {"ip"}}}));
  EXPECT_EQ(references_of(rule.conditions[3].values[1].expr),
            (std::vector<Reference>{{3, Part::output, {"p"}}}));
  EXPECT_EQ(rule.then[0].binding, 1);
  EXPECT_EQ(rule.then[0].type, 1U);
  EXPECT_EQ(references_of(rule.then[0].values[0].expr),
            (std::vector<Reference>{{kOld, Part::field, {"n"}}, {3, Part::output, {"q"}}}));
}

TEST(Check, AMatchsOwnNameIsItsFactOnlyWhereAFactMakesSense) {
  const Rule rule = rule_of("when: [{match: login, as: host, where: host == 'a' && time(host) < now()}]");
  EXPECT_EQ(references_of(rule.conditions[0].where),
            (std::vector<Reference>{{kThis, Part::field, {"host"}}, {kThis, Part::time}}));
}

TEST(Check, WithoutThenEmitsTheNamedBindingsInOrder) {
  const Rule rule =
      rule_of(R"(when: [{match: login, as: z}, {match: mode}, {let: {b: 1}}, {each: z.items, as: i},
                                      {aggregate: account, by: [user], compute: {n: count()}, as: g}])");
  std::string names;
  for (const NamedExpr& value : rule.then.at(0).values) names += value.name;
  EXPECT_EQ(names, "zbig");
  EXPECT_EQ(rule.then[0].values[3].expr->op, Op::map);
  EXPECT_EQ(references_of(rule.then[0].values[3].expr),
            (std::vector<Reference>{{4, Part::output, {"user"}}, {4, Part::output, {"n"}}}));
  EXPECT_TRUE(rule_of("when: [{match: account}], then: [], clear: [{emit: {}}]").then.empty());
}

TEST(Check, YamlValuesAreExpressions) {
  const Rule rule = rule_of(R"(when: [{match: login, as: l}], labels: {level: high, tags: [1, a]},
    then: [{emit: {a: True, b: 0x10, c: ~, d: "'x'", e: {f: [1 + 1, null]}, g: [l.user]}}])");
  std::string values;
  for (const NamedExpr& value : rule.then[0].values) values += constant_of(value.expr) + ' ';
  EXPECT_EQ(values, R"(true 16 null "x" {"f":[2,null]} not a constant )");
  EXPECT_EQ(references_of(rule.then[0].values[5].expr), (std::vector<Reference>{{0, Part::field, {"user"}}}));
  EXPECT_EQ(rule.labels, R"({"level":"high","tags":[1,"a"]})");
}

TEST(Check, DeclaredTypesReachReferencesAndKeys) {
  const CheckedRules rules = check_rule_text(R"(
time: ts
types:
  a: {where: true, key: [id], fields: {id: int, at: time, more: any}}
  b: {where: true, time: {field: at, format: ms}}
rules: [{name: r, when: [{match: a, where: at == more.x}]}])",
                                             "rules");
  EXPECT_EQ(rules.types[0].key, (std::vector<Field>{{"id", FieldType::integer}}));
  EXPECT_EQ(references_of(rules.rules[0].conditions[0].where),
            (std::vector<Reference>{{kThis, Part::field, {"at", FieldType::time}},
                                    {kThis, Part::field, {"more.x"}}}));
  EXPECT_EQ(rules.types[0].time->path, "ts");
  EXPECT_EQ(rules.types[1].time->format.read(Value::of_integer(5)), 5 * kMillisecond);
}

TEST(Check, StrataFollowDependenciesAndThenFileOrder) {
  const CheckedRules rules = check_rule_text(R"(
types: {top: {key: []}, base: {where: true, key: []}, middle: {key: []}, side: {key: []}}
rules:
  - {name: s, when: [{match: base}], then: [{derive: side}]}
  - {name: t, when: [{not: middle}], then: [{derive: top}]}
  - {name: m, when: [{match: base}], then: [{derive: middle}]})",
                                             "rules");
  std::vector<std::optional<int>> strata;
  strata.reserve(rules.types.size());
  for (const Type& type : rules.types) strata.push_back(type.stratum);
  EXPECT_EQ(strata, (std::vector<std::optional<int>>{1, std::nullopt, 0, 2}));
}

TEST(Check, NamesTheFirstUserOfTheClock) {
  for (const std::string keys :
       {"when: [{not: login, last: 1m}]", "when: [{match: account}], for: now() - now()",
        "when: [{match: login}], suppress: {for: 1m}",
        "when: [{match: account}], then: [{emit: {}, message: '${now()}'}]",
        "when: [{match: login, as: l}, {let: {t: time(l)}}]"}) {
    EXPECT_EQ(first_clock_user(with_rules("{name: a, when: [{match: login}]}, {name: b, " + keys + "}")),
              "rule 'b'")
        << keys;
  }
  EXPECT_EQ(first_clock_user(with_rules("{name: a, when: [{match: login}]}")), "");
  EXPECT_EQ(first_clock_user(check_rule_text("types: {a: {where: ok, key: [], ttl: 1m}}", "rules")),
            "type 'a'");
}

TEST(Check, GivesRulesOrErrorsForDamagedFiles) {
  const std::string text = contents_of(kSourceDir / "tests/cases/chaining.yaml");
  const std::string rules = text.substr(0, text.find("tests:"));
  int refused = 0;
  for (std::size_t start = 0; start < rules.size(); start += 7) {
    try {
      check_rule_text(std::string(rules).erase(start, 1 + start % 11), "rules");
    } catch (const LoadError& error) {
      EXPECT_GT(error.diagnostics().front().line, 0) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

class RuleFiles : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "weir-rules-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = name;
  }
  void TearDown() override { fs::remove_all(folder); }

  void write(const std::string& name, const std::string& text) const {
    fs::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << text;
  }
  static std::string errors_of(const fs::path& path) {
    try {
      check_rule_files({path});
    } catch (const LoadError& error) {
      return error.what();
    }
    return {};
  }

  fs::path folder;
};

TEST_F(RuleFiles, AFolderIsOneRuleSetInPathOrder) {
  const auto rule = [](const std::string& name) {
    return "time: ts\nrules: [{name: " + name + ", when: [{match: e}]}]";
  };
  write("b/inner.yml", rule("b"));
  write("a.yaml", rule("a"));
  write("c.yaml", rule("c") + "\n---\ntypes: {e: {where: ok}}\ntests: [anything]");
  write("empty.yaml", "");
  for (const std::string ignored : {".hidden.yaml", ".git/x.yaml", "notes.txt"}) write(ignored, "[");
  std::string names;
  const CheckedRules rules = check_rule_files({folder / "c.yaml", folder});
  for (const Rule& loaded : rules.rules) names += loaded.name;
  EXPECT_EQ(names, "cab");
  EXPECT_EQ(check_rule_files({folder}).rules[1].position, (folder / "b/inner.yml:2").string());
}

TEST_F(RuleFiles, NamesWhatCannotBeRead) {
  EXPECT_EQ(errors_of(folder), folder.string() + ": error: the folder has no *.yaml or *.yml file\n");
  EXPECT_EQ(errors_of(folder / "x"),
            folder.string() + "/x: error: cannot read the file: No such file or directory\n");
  write("big.yaml", "");
  fs::resize_file(folder / "big.yaml", YamlFile::kMaxBytes + 1);
  EXPECT_EQ(
      errors_of(folder),
      folder.string() + "/big.yaml: error: cannot read the file: it is larger than the limit of 32 MiB\n");
}

TEST_F(RuleFiles, AFileThatDoesNotParseCausesNoErrorsElsewhere) {
  write("a.yaml", "rules: [{name: r, when: [{match: e, where: x in vars.list}]}]");
  write("b.yaml", "types: {e: {");
  EXPECT_EQ(errors_of(folder).find("a.yaml"), std::string::npos);
  EXPECT_NE(errors_of(folder).find("b.yaml"), std::string::npos);
}

TEST_F(RuleFiles, AVarFileIsAListOfItsLines) {
  write("sub/rules.yaml", "vars: {bad: {file: bad.txt}}\nrules: [{name: r, when: [{let: {x: vars.bad}}]}]");
  write("sub/bad.txt", "\ufeffa.example\r\n\r\n  a rather longer line \t\r\n007");
  EXPECT_EQ(constant_of(check_rule_files({folder}).rules[0].conditions[0].values[0].expr),
            R"(["a.example","a rather longer line","007"])");
  write("sub/bad.txt", "a\nb\xff\n");
  EXPECT_TRUE(errors_of(folder).starts_with((folder / "sub/bad.txt:2:2: error: the byte 0xff").string()));
}

class Schema : public testing::Test {
 protected:
  using Words = std::vector<std::string_view>;

  const YamlNode& at(std::initializer_list<std::string_view> path) const {
    const YamlNode* node = &file.root();
    for (const std::string_view key : path) {
      node = node->find(key);
      if (node == nullptr) throw std::runtime_error("the schema lacks " + std::string(key));
    }
    return *node;
  }
  /// The keys of a map, or the items of a list.
  static Words words_of(const YamlNode& node) {
    Words words;
    for (const YamlEntry& entry : node.entries) words.push_back(entry.key.text);
    for (const YamlNode& item : node.items) words.push_back(item.text);
    return words;
  }
  void expect_keys(std::string_view definition, keys::List keys) const {
    EXPECT_EQ(words_of(at({"definitions", definition, "properties"})), Words(keys.begin(), keys.end()));
    EXPECT_EQ(at({"definitions", definition, "additionalProperties"}).text, "false") << definition;
  }
  void expect_kinds(std::string_view definition, std::span<const keys::List> kinds) const {
    const std::span<const YamlNode> choices = at({"definitions", definition, "oneOf"}).items;
    ASSERT_EQ(choices.size(), kinds.size());
    for (std::size_t i = 0; i < kinds.size(); ++i) {
      EXPECT_EQ(choices[i].find("$ref")->text, "#/definitions/" + std::string(kinds[i].front()));
      expect_keys(kinds[i].front(), kinds[i]);
    }
  }

  Diagnostics diagnostics;
  YamlFile file = YamlFile::load(kSourceDir / "docs/schema/rules.json", diagnostics);
};

TEST_F(Schema, HasExactlyTheKeysOfTheLoader) {
  EXPECT_EQ(words_of(at({"properties"})), Words(keys::kFile.begin(), keys::kFile.end()));
  expect_keys("timeFormat", keys::kTime);
  expect_keys("type", keys::kType);
  expect_keys("rule", keys::kRule);
  expect_keys("suppress", keys::kSuppress);
  expect_keys("boundary", keys::kBoundary);
  expect_kinds("condition", keys::kConditions);
  expect_kinds("action", keys::kActions);
  EXPECT_EQ(words_of(at({"definitions", "fieldType", "enum"})),
            Words(keys::kFieldTypes.begin(), keys::kFieldTypes.end()));
  EXPECT_EQ(words_of(at({"definitions", "fire", "enum"})),
            Words(keys::kFireModes.begin(), keys::kFireModes.end()));
}

}  // namespace
}  // namespace weir

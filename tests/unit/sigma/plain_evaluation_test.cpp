#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <random>
#include <set>

#include "compiler/checked_rules.h"
#include "core/json.h"
#include "core/unicode.h"
#include "expr/evaluator.h"
#include "rules/text_file.h"
#include "weir/engine.h"

// With all the rules of SigmaHQ loaded, the network must give what each rule's expression gives on its own.

namespace weir {
namespace {

const std::filesystem::path kSigmaHq = WEIR_SOURCE_DIR "/../shared/data/sigma";

/// A rule's name, and the text of an event.
using Firings = std::multiset<std::pair<std::string, std::string>>;

std::string json_of(const Value& value) {
  std::string text;
  write_json(value, text);
  return text;
}

std::vector<Value> regression_events(Arena& arena) {
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(kSigmaHq / "regression")) {
    if (entry.path().extension() == ".json") files.insert(entry.path());
  }
  std::vector<Value> events;
  for (const auto& file : files) {
    const std::string text = read_whole_file(file, 1 << 20);
    for (std::size_t start = 0, end = 0; (end = text.find("\n}", start)) != std::string::npos;
         start = end + 2)
      events.push_back(parse_json(text.substr(start, end + 2 - start), arena).value_or(Value()));
  }
  return events;
}

/// One rule after another, with no index and with fields looked up in the parsed object.
class PlainEvaluation {
 public:
  explicit PlainEvaluation(const CheckedRules& rules) : rules_(rules) {
    const Locator locate = [&](const Reference& reference) {
      return Location{Location::In::fact,
                      slots_.try_emplace(reference.field.path, slots_.size()).first->second};
    };
    for (const Type& type : rules.types) types_.emplace_back(type.where, locate);
    for (const Rule& rule : rules.rules) {
      const ExprPtr& where = rule.conditions.front().where;
      tests_.push_back(where ? Evaluator(where, locate) : Evaluator());
    }
  }

  /// The rules of the event's log sources, and whether each matches.
  std::vector<std::pair<const Rule*, bool>> verdicts(const Value& event) const {
    Arena arena;
    const std::string text = json_of(event);
    std::vector<Value> fact(slots_.size());
    for (const auto& [path, slot] : slots_)
      fact[slot] = path.empty() ? Value::of_json(text) : lookup(event, path, arena);
    Context context{.fact = fact.data(), .arena = &arena};
    std::vector<bool> is_of_type;
    is_of_type.reserve(types_.size());
    for (const Evaluator& type : types_) is_of_type.push_back(type.holds(context));
    std::vector<std::pair<const Rule*, bool>> found;
    for (std::size_t i = 0; i < tests_.size(); ++i) {
      const Rule& rule = rules_.rules[i];
      if (is_of_type[rule.conditions.front().type]) found.emplace_back(&rule, tests_[i].holds(context));
    }
    EXPECT_EQ(context.errors, 0) << context.last_error;
    return found;
  }

 private:
  const CheckedRules& rules_;
  std::map<std::string, std::uint32_t> slots_;
  std::vector<Evaluator> types_;
  std::vector<Evaluator> tests_;
};

/// Changes an event's data towards what a rule looks for, or a little away from it.
class Mutator {
 public:
  explicit Mutator(Arena& arena) : arena_(arena) {}

  Value mutate(const Value& event, const Rule& rule) {
    const std::span<const Member> before = lookup(event, "Event.EventData", arena_).map();
    data_.clear();
    for (const auto& [key, value] : before) data_[std::string(key.text())] = value;
    plant(*rule.conditions.front().where);
    for (auto& [name, value] : data_) {
      if (below(12) == 0) value = damaged(value);
    }
    std::vector<Member> after;
    after.reserve(data_.size());
    for (const auto& [name, value] : data_) after.push_back({Value::of_text(name), value});
    const std::string text = R"({"Event":{"System":)" + json_of(lookup(event, "Event.System", arena_)) +
                             R"(,"EventData":)" + json_of(Value::of_map(after)) + "}}";
    return parse_json(text, arena_).value_or(Value());
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }

 private:
  Value kept(const std::string& text) { return copy(Value::of_text(text), arena_); }

  void plant(const Expr& test) {
    if (test.op == Op::logical_or) return plant(*test.args[below(test.args.size())]);
    if (test.op == Op::logical_not && below(4) != 0) return;
    if (test.op == Op::logical_and || test.op == Op::logical_not) {
      for (const ExprPtr& part : test.args) plant(*part);
    } else if (test.args.size() == 2 && test.args[1]->op == Op::constant) {
      plant_constant(test);
    }
  }

  void plant_constant(const Expr& test) {
    std::string path;
    for_each_reference(*test.args[0], [&](const Reference& reference) {
      if (path.empty()) path = reference.field.path;
    });
    const std::span<const Value> constants = one_or_many(test.args[1]->value());
    std::string part;
    write_plain(constants[below(constants.size())], part);
    Value& value = data_[path.empty() ? "Other" : path.substr(path.rfind('.') + 1)];
    const std::string old(value.is_text() ? value.text() : "");
    if (test.name == "startsWith") part += old;
    if (test.name == "contains" || test.name == "endsWith") part.insert(0, old);
    value = kept(part);
  }

  Value damaged(const Value& value) {
    std::string text;
    write_plain(value, text);
    switch (below(8)) {
      case 0:
        return {};
      case 1:
        return kept(std::string(to_upper(text, arena_)));
      case 2:
        return kept(text.substr(skip_characters(text, 1)));
      case 3:
        return kept(text.substr(0, skip_characters(text, count_characters(text) - 1)));
      case 4:
        return kept("É" + text + "\u212a");
      case 5:
        return Value::of_unsigned(below(20));
      case 6:
        return kept("");
      default:
        return copy(Value::of_list(std::array{kept("x"), value}), arena_);
    }
  }

  Arena& arena_;
  std::mt19937_64 random_{7};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::map<std::string, Value> data_;
};

class FiringCollector : public Output {
 public:
  void records(Records records) override { text_ += records.text; }
  void reject(const Reject& reject) override { ADD_FAILURE() << reject.cause; }
  void runaway(const std::vector<std::string>& /*rules*/) override { ADD_FAILURE(); }

  Firings firings() const {
    Firings found;
    for (std::size_t start = 0, end = 0; (end = text_.find('\n', start)) != std::string::npos;
         start = end + 1) {
      Arena arena;
      const Value record = parse_json(text_.substr(start, end - start), arena).value_or(Value());
      const Value rule = lookup(record, "rule", arena);
      found.emplace(rule.text(), json_of(lookup(record, "data.event", arena)));
    }
    return found;
  }

 private:
  std::string text_;
};

Firings network_firings(const Rules& rules, std::vector<Value> events, Arena& arena) {
  std::ranges::stable_sort(events, {}, [&](const Value& event) {
    return TimeFormat().read(lookup(event, "Event.System.TimeCreated.#attributes.SystemTime", arena));
  });
  std::string input;
  for (const Value& event : events) input += json_of(event) + '\n';
  FiringCollector collector;
  Engine engine(rules, {.input = EngineOptions::Input::sorted_files}, collector);
  engine.open({.source = "events"}, 0)->send(input, 0);
  engine.finish(0);
  return collector.firings();
}

TEST(SigmaHq, TheNetworkAgreesWithPlainEvaluation) {
  if (!std::filesystem::exists(kSigmaHq)) GTEST_SKIP() << "needs the rules of SigmaHQ";
  const char* const asked = std::getenv("WEIR_MUTATIONS");  // NOLINT(concurrency-mt-unsafe)
  const int copies = asked != nullptr ? std::stoi(asked) : 8;
  const Rules rules = Rules::load({kSigmaHq / "rules"});
  const PlainEvaluation plain(rules.checked());
  Arena arena;
  Mutator mutator(arena);
  std::vector<Value> events;
  Firings expected;
  std::set<const Rule*> fired;
  const auto add = [&](const Value& event) {
    events.push_back(event);
    auto verdicts = plain.verdicts(event);
    for (const auto& [rule, matches] : verdicts) {
      if (!matches) continue;
      expected.emplace(rule->title, json_of(event));
      fired.insert(rule);
    }
    return verdicts;
  };
  for (const Value& event : regression_events(arena)) {
    const auto verdicts = add(event);
    for (int i = 0; i < copies; ++i)
      add(mutator.mutate(event, *verdicts[mutator.below(verdicts.size())].first));
  }

  Firings differences;
  std::ranges::set_symmetric_difference(expected, network_firings(rules, events, arena),
                                        std::inserter(differences, differences.end()));
  EXPECT_EQ(differences, Firings());
  EXPECT_GE(fired.size(), 400);
  std::cout << events.size() << " events, " << expected.size() << " records of " << fired.size()
            << " rules\n";
}

}  // namespace
}  // namespace weir

#include <algorithm>

#include "rule_writer.h"

namespace weir::oracle {
namespace {

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : setting_{Dice(seed)}, dice_(setting_.dice) {
    setting_.loyalty = dice_.pick_number({100, 100, 100, 100, 90, 50});
    setting_.filters = dice_.pick_number({5, 20, 40});
    setting_.waits = dice_.pick_number({0, 30, 50, 80});
    setting_.writes = dice_.pick_number({0, 25, 50, 80});
  }

  Scenario generate() {
    Scenario scenario;
    if (dice_.chance(97)) scenario.file.set("time", "ts");
    converts_ = dice_.chance(15);
    has_second_time_ = !scenario.file.items.empty() && dice_.chance(8);
    scenario.file.set("vars", Part::map().set("keys", "[1, '2', ann]"));
    scenario.file.set("types", types());
    scenario.file.set("rules", rules());
    scenario.input = input();
    scenario.advance = dice_.pick_number({0, 3, 20, 20, 130}) * kSecond;
    return scenario;
  }

 private:
  Part declared_fields() {
    return Part::map()
        .set("kind", "string")
        .set("k", dice_.pick({"any", "any", "int", "string", "number"}))
        .set("j", dice_.pick({"any", "int", "string"}))
        .set("v", dice_.pick({"number", "int", "string"}))
        .set("o.x", "int")
        .set("s", dice_.pick({"any", "string"}))
        .set("l", dice_.pick({"any", "list"}))
        .set("f", "bool")
        .set("gone", "bool")
        .set("n", "int")
        .set("h", "int")
        .set("ts", "time")
        .set("at", "time");
  }

  void declare(Part& types, const TypeSketch& sketch, const std::string& where) {
    Part type = Part::map();
    if (!where.empty()) type.set("where", Part::quoted(where));
    if (!where.empty() && has_second_time_ && dice_.chance(40)) type.set("time", "at");
    if (sketch.is_entity) {
      Part key = Part::list();
      for (const std::string& field : sketch.key) key.items.push_back(Part::plain(field));
      type.set("key", key);
      if (!where.empty() && dice_.chance(70)) type.set("delete", "gone");
      if (sketch.stratum < 0 && dice_.chance(30)) type.set("ttl", dice_.pick({"2s", "3s", "5s", "10s"}));
    }
    if (dice_.chance(converts_ ? 50 : 2)) type.set("fields", declared_fields());
    types.set(sketch.name, type);
  }

  Part types() {
    Part types = Part::map();
    const std::vector<std::pair<TypeSketch, int>> inputs{{{"a"}, 100},
                                                         {{"b"}, 60},
                                                         {{"c"}, 20},
                                                         {{"p", true, {"k"}}, 65},
                                                         {{"q", true, {"k", "j"}}, 45},
                                                         {{"r", true, {"j"}}, 25},
                                                         {{"z", true, {}}, 20}};
    for (const auto& [type, chance] : inputs) {
      if (!dice_.chance(chance)) continue;
      std::string where = "kind == '" + type.name + "'";
      const std::string wider = where + " || v == 1";
      if (dice_.chance(20)) where = dice_.pick({"kind in ['a', '" + type.name + "']", wider});
      declare(types, type, where);
      setting_.readable.push_back(type);
      kinds_.insert(kinds_.end(), type.is_reference() ? 1 : dice_.between(2, 5), type.name);
      if (!type.is_reference() && dice_.chance(25)) setting_.writable.push_back(type);
    }
    const std::vector<std::pair<TypeSketch, int>> made{{{"x"}, 100},
                                                       {{"y"}, 30},
                                                       {{"t", true, {"k"}}, 70},
                                                       {{"u", true, {"k", "j"}}, 30},
                                                       {{"all", true, {}}, 4}};
    for (const auto& [type, chance] : made) {
      if (!dice_.chance(chance)) continue;
      declare(types, type, "");
      setting_.writable.push_back(type);
    }
    for (int stratum = 0, count = dice_.pick_number({0, 0, 0, 0, 1, 2, 3}); stratum < count; ++stratum) {
      derived_.push_back({"def" + std::to_string(stratum), true, {"k"}, stratum});
      if (dice_.chance(30)) derived_.back().key.emplace_back("j");
      declare(types, derived_.back(), "");
    }
    return types;
  }

  /// Rules stand in any order, whatever feeds what.
  void add_rule(Part& rules, RuleWriter& writer) {
    const int count = static_cast<int>(rules.items.size());
    Part rule = writer.finish("r" + std::to_string(count));
    rules.items.insert(rules.items.begin() + dice_.between(0, count), std::move(rule));
  }

  void add_definitions(Part& rules) {
    for (const TypeSketch& type : derived_) {
      for (int left = dice_.between(1, 2); left > 0; --left) {
        RuleWriter writer(setting_, RuleWriter::Kind::definition, type);
        for (int conditions = dice_.between(1, 2); conditions > 0; --conditions) writer.add_condition();
        add_rule(rules, writer);
      }
      setting_.readable.insert(setting_.readable.end(), 3, type);
    }
  }

  void add_alike_rules(Part& rules) {
    const int family = dice_.between(0, 9);
    for (int left = dice_.between(6, 24); left > 0; --left) {
      RuleWriter writer(setting_, RuleWriter::Kind::event);
      writer.add_alike_trigger(setting_.readable.front(), dice_.chance(80) ? family : left);
      add_rule(rules, writer);
    }
  }

  Part rules() {
    Part rules = Part::list();
    if (dice_.chance(6)) add_alike_rules(rules);
    const int state_rules = dice_.pick_number({0, 30, 50, 90});
    const int count = dice_.between(2, 7);
    const int before_definitions = dice_.between(0, count - 1);
    std::vector<RuleWriter> prefixes;
    for (int i = 0; i < count; ++i) {
      if (i == before_definitions) add_definitions(rules);
      const bool shares = !prefixes.empty() && dice_.chance(25);
      const auto kind = dice_.chance(state_rules) ? RuleWriter::Kind::state : RuleWriter::Kind::event;
      RuleWriter writer = shares ? dice_.among(prefixes) : RuleWriter(setting_, kind);
      for (int left = shares ? dice_.between(0, 2) : dice_.pick_number({1, 2, 2, 2, 3, 3, 4}); left > 0;
           --left) {
        writer.add_condition();
        prefixes.push_back(writer);
      }
      add_rule(rules, writer);
    }
    return rules;
  }

  std::string key() {
    if (dice_.chance(3)) return "null";
    std::string key = dice_.chance(hot_key_) ? keys_.front() : dice_.among(keys_);
    if (key.size() > 1 || dice_.chance(converts_ ? 50 : 75)) return key;
    return dice_.pick({'"' + key + '"', '"' + key + '"', key + ".0", key + ".0", "\"0" + key + '"'});
  }

  std::string number() {
    std::string n = dice_.digit(0, 4);
    if (dice_.chance(80)) return n;
    return dice_.pick({'"' + n + '"', '"' + n + '"', n + ".0", n + ".5", '"' + n + ".5\"", "null", "-1",
                       "0.1", "1.0e+17", "9223372036854775807", R"("many")", "[1, 4]"});
  }

  Part list_of_keys() {
    if (dice_.chance(8)) return Part::plain(dice_.pick({key(), R"({"1": 0, "ann": 0})"}));
    Part list = Part::list();
    for (int left = dice_.between(0, 3); left > 0; --left) list.items.push_back(Part::plain(key()));
    return list;
  }

  static std::string seconds(std::int64_t halves) {
    return (halves < 0 ? "-" : "") + std::to_string(std::abs(halves) / 2) + (halves % 2 != 0 ? ".5" : "");
  }

  void add_fields(Part& object) {
    if (dice_.chance(98)) object.set("k", key());
    if (dice_.chance(95)) object.set("j", key());
    if (dice_.chance(95)) object.set("v", number());
    if (dice_.chance(80)) object.set("f", dice_.pick({"true", "true", "false"}));
    if (dice_.chance(80)) object.set("l", list_of_keys());
    if (dice_.chance(12)) object.set("gone", "true");
    if (dice_.chance(85)) {
      object.set("s", dice_.pick({R"("red")", R"("red")", R"("Red")", R"("green")", R"("dark red and green")",
                                  R"("7")", R"("10.1.2.3")", R"(["blue", "red"])"}));
    }
    if (dice_.chance(60)) object.set("o", Part::map().set("x", dice_.digit(0, 4)));
    if (dice_.chance(30)) object.set("o.x", dice_.digit(0, 4));
  }

  Part input() {
    keys_ = {"1", "2", "3", R"("ann")", "4", R"("a name that is too long to lie inside a value")"};
    keys_.resize(dice_.between(2, 6));
    if (dice_.chance(15))
      keys_.push_back(dice_.pick({"2.5", "true", "[1, 2]", "18446744073709551615", R"("")"}));
    const bool is_long = dice_.chance(15);
    hot_key_ = is_long ? 70 : 0;
    const int same_time = is_long ? dice_.between(60, 90) : dice_.between(20, 80);
    const int untimed = dice_.pick_number({0, 0, 0, 10});
    const int disorder = dice_.pick_number({0, 0, 30});
    std::int64_t halves = std::int64_t{2} * dice_.pick_number({0, 0, 0, 7, -5, 1'700'000'000});
    Part input = Part::list();
    for (int n = 1, count = is_long ? dice_.between(50, 110) : dice_.between(12, 48); n <= count; ++n) {
      if (!dice_.chance(same_time)) halves += dice_.pick_number({1, 2, 2, 2, 2, 2, 4, 4, 6, 20});
      Part object = Part::map().set("kind", Part::quoted(dice_.chance(4) ? "other" : dice_.among(kinds_)));
      if (!dice_.chance(untimed)) {
        object.set("ts", seconds(halves - (dice_.chance(disorder) ? dice_.between(1, 6) : 0)));
      } else if (dice_.chance(40)) {
        object.set("ts", dice_.pick({"null", R"("soon")"}));
      }
      if (has_second_time_) object.set("at", seconds(halves + dice_.between(-2, 2)));
      add_fields(object.set("n", std::to_string(n)));
      input.items.push_back(object);
    }
    return input;
  }

  Setting setting_;
  Dice& dice_;
  std::vector<TypeSketch> derived_;
  std::vector<std::string> kinds_;
  std::vector<std::string> keys_;
  int hot_key_ = 0;
  bool has_second_time_ = false;
  bool converts_ = false;
};

}  // namespace

Scenario generate(std::uint64_t seed) { return Generator(seed).generate(); }

}  // namespace weir::oracle

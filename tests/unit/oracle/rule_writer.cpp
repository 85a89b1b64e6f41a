#include "rule_writer.h"

#include <algorithm>

namespace weir::oracle {

RuleWriter::RuleWriter(Setting& setting, Kind kind, TypeSketch derived)
    : setting_(&setting), dice_(&setting.dice), kind_(kind), derived_(std::move(derived)) {
  if (dice_->chance(kind == Kind::event && setting.writes < 50 ? 20 : 5)) std::swap(home_, other_);
}

bool RuleWriter::has_entities() const {
  return std::ranges::any_of(setting_->readable,
                             [](const TypeSketch& type) { return type.is_entity && type.stratum < 0; });
}

TypeSketch RuleWriter::choose_type(bool entity) {
  for (entity = entity && has_entities();;) {
    TypeSketch type = dice_->among(setting_->readable);
    if (type.is_entity == entity && (kind_ != Kind::definition || type.stratum < derived_.stratum))
      return type;
  }
}

std::string RuleWriter::duration() {
  return dice_->pick({"1s", "2s", "3s", "3s", "5s", "5s", "10s", "1500ms", "1m"});
}

std::string RuleWriter::any_key() { return dice_->among(dice_->chance(50) ? keys_ : others_, "1"); }

std::string RuleWriter::number() { return dice_->among(numbers_, "2"); }

std::string RuleWriter::alpha_test() {
  const std::string n = dice_->digit(0, 4);
  return dice_->pick({"f", "!f", "f == true", "v > " + n, "v <= " + n, "v != " + n, "v in [1, '2', 3.0]",
                      "v != null", "o.x < " + n, "s == 'red'", "s.contains('re')", "lower(s) != 'red'",
                      "k in vars.keys", "j != 1", "size(l) > 0", "(f || v > 2)", "n % 2 == 0",
                      "has(this.l)"});
}

std::string RuleWriter::odd_join() {
  const std::string key = any_key();
  return dice_->pick(
      {other_ + " == " + dice_->among(others_, key), other_ + " == " + dice_->among(others_, key),
       "j == " + key, "k == " + key, key + " in l",
       dice_->pick({"k", "j"}) + " in " + dice_->among(lists_, "[" + key + ", 2]"),
       "s == " + dice_->among(texts_, "'red'"), "v == " + number(), "l == " + dice_->among(lists_, key),
       "lower(s) == lower(" + dice_->among(texts_, "'RED'") + ")", "k == " + key + " + 1",
       "(k == " + key + " || j == " + key + ")"});
}

std::string RuleWriter::residual_test() {
  if (!facts_.empty() && dice_->chance(25)) {
    const std::string fact = dice_->among(facts_);
    return dice_->pick({"n != " + fact + ".n", "time(this) - time(" + fact + ") < 2s", "!" + fact + ".f",
                        kind_ == Kind::event ? "now() - time(this) < 3s" : "f == " + fact + ".f"});
  }
  return dice_->pick({"v >= " + number(), "v + " + number() + " > 2", other_ + " != " + any_key(),
                      "!(v == " + number() + ")", number() + " > 0"});
}

void RuleWriter::add_where(Part& condition, const TypeSketch& type) {
  std::vector<std::string> tests;
  if (type.is_reference()) {
    if (!type.key.empty() && !shown_.empty() && dice_->chance(60)) tests.push_back("j == " + any_key());
  } else if (!keys_.empty() && dice_->chance(setting_->loyalty)) {
    const std::string key = dice_->among(keys_);
    tests.push_back(dice_->chance(80) ? home_ + " == " + key : key + " == " + home_);
    if (dice_->chance(15)) tests.push_back(odd_join());
  } else if (!shown_.empty() && dice_->chance(keys_.empty() ? 40 : 80)) {
    tests.push_back(odd_join());
  }
  if (dice_->chance(setting_->filters))
    tests.insert(dice_->chance(50) ? tests.begin() : tests.end(), alpha_test());
  if (!shown_.empty() && dice_->chance(setting_->filters / 2)) tests.push_back(residual_test());
  if (!tests.empty()) condition.set("where", Part::all_of(tests));
}

Part RuleWriter::boundary(const TypeSketch& type) {
  const TypeSketch bound = dice_->chance(40) ? type : choose_type(false);
  Part part = Part::map().set("match", bound.name);
  const int filters = setting_->filters;
  if (bound.name == type.name) setting_->filters = 90;
  add_where(part, bound);
  setting_->filters = filters;
  return part;
}

void RuleWriter::add_scope(Part& condition, const std::string& verb, const TypeSketch& type) {
  const bool waits = has_trigger_ && dice_->chance(setting_->waits);
  if (!waits || dice_->chance(25)) {
    condition.set("last", duration());
    if (dice_->chance(20)) condition.set("since", boundary(type));
    if (verb == "aggregate" && kind_ == Kind::event && dice_->chance(25)) condition.set("current", "false");
  }
  if (waits) {
    has_wait_ = true;
    const bool computed = !numbers_.empty() && dice_->chance(20);
    condition.set("next", computed ? Part::quoted(dice_->pick({number(), "coalesce(" + number() + ", 2s)"}))
                                   : Part::plain(duration()));
    if (dice_->chance(25)) condition.set("until", boundary(type));
  }
  if ((verb == "match" || verb == "aggregate") && dice_->chance(30)) {
    condition.set("nearest", dice_->pick({"1", "1", "2", "3", "10"}));
  }
}

void RuleWriter::bind_fact(Part& condition, const TypeSketch& type) {
  const std::string name = fresh("m");
  condition.set("as", name);
  if (!type.is_reference()) keys_.push_back(name + "." + home_);
  others_.push_back(name + "." + (type.is_reference() ? "j" : other_));
  numbers_.push_back(name + ".v");
  texts_.push_back(name + ".s");
  lists_.push_back(name + ".l");
  facts_.push_back(name);
  shown_.push_back(dice_->chance(30) ? name : "[" + name + ".n, " + name + ".k, " + name + ".v]");
  if (type.is_entity && type.stratum < 0) entities_.emplace_back(name, type);
}

void RuleWriter::add_aggregate(Part& condition, const TypeSketch& type, bool grouped) {
  const std::string name = fresh("g");
  const std::string earlier_number = number();
  const std::string earlier_key = any_key();
  const bool by_home = keys_.empty() && !type.is_reference() && dice_->chance(setting_->loyalty);
  if (grouped && by_home) {
    Part by = Part::list({Part::plain(home_)});
    if (dice_->chance(20)) by.items.push_back(Part::plain(dice_->pick({other_, "s", "o.x"})));
    condition.set("by", by);
    keys_.push_back(name + "." + home_);
  } else if (grouped) {
    const std::string by =
        dice_->pick({other_, other_, "s", "f", "v", "l", "v > " + earlier_number, earlier_key});
    condition.set("by", Part::map().set("part", Part::quoted(by)));
    others_.push_back(name + ".part");
  }
  Part compute = Part::map();
  for (int left = dice_->between(1, 3); left > 0; --left) {
    const std::string output = fresh("c");
    const std::string of =
        dice_->chance(80) ? "v" : dice_->pick({"o.x", "n", "v + " + earlier_number, "v / 4"});
    const std::string any = dice_->pick({"j", "j", "v", "s", "n", "l"});
    std::string call;
    if (dice_->chance(15)) {
      call = dice_->pick({"collect(" + any + ")", "collect(" + any + ", " + dice_->digit(1, 3) + ")"});
      lists_.push_back(std::string(name).append(".").append(output));
    } else if (dice_->chance(20)) {
      call = dice_->pick({"stddev(o.x)", "oldest(" + any + ")", "newest(" + any + ")", "newest(this)",
                          "max(time(this))", "avg(f ? 1s : 2s)", "min(s)", "max(s)"});
    } else {
      call = dice_->pick({"count()", "count()", "count()", "count(f)", "count(v > " + earlier_number + ")",
                          "sum(" + of + ")", "avg(" + of + ")", "min(" + of + ")", "max(" + of + ")",
                          "distinct(" + any + ")",
                          "percentile(" + of + ", " + dice_->pick({"0", "50", "90", "100"}) + ")"});
      numbers_.push_back(std::string(name).append(".").append(output));
    }
    compute.set(output, Part::quoted(call));
  }
  condition.set("compute", compute).set("as", name);
  shown_.push_back(name);
}

void RuleWriter::add_facts(const std::string& verb, const TypeSketch& type) {
  Part condition = Part::map().set(verb, type.name);
  add_where(condition, type);
  if (!type.is_entity) add_scope(condition, verb, type);
  if (verb == "match") bind_fact(condition, type);
  if (verb == "aggregate") {
    const bool waits = std::ranges::count(condition.items, "next", &Part::key) != 0;
    add_aggregate(condition, type, !waits && dice_->chance(keys_.empty() ? 90 : 25));
  }
  when_.items.push_back(condition);
}

void RuleWriter::add_trigger() {
  const TypeSketch type = choose_type(false);
  const bool windows = when_.items.empty() && dice_->chance(12);
  Part condition = Part::map().set(windows ? "aggregate" : "match", type.name);
  add_where(condition, type);
  if (windows) {
    condition.set("every", duration());
    add_aggregate(condition, type, dice_->chance(85));
  } else {
    bind_fact(condition, type);
    trigger_ = facts_.back();
  }
  has_trigger_ = true;
  when_.items.push_back(condition);
}

void RuleWriter::add_alike_trigger(const TypeSketch& type, int family) {
  const std::string n = dice_->digit(0, 4);
  const std::string spelled = dice_->pick({n, n + ".0", "'" + n + "'"});
  const std::string word = dice_->pick({"'red'", "'re'", "'ee'", "'green'", "'d'", "'dark'", "'7'", "''"});
  const std::vector<std::string> tests{
      "v == " + spelled, "k in [" + spelled + ", 'ann']",
      "v " + dice_->pick({"<", "<=", ">", ">="}) + " " + spelled,
      dice_->pick({"s", "lower(s)"}) + "." + dice_->pick({"contains", "startsWith", "endsWith"}) + "(" +
          word + ")",
      dice_->pick({"s.matches('^r.d')", "s.matches('(?i)red$')", "s.matches('gre+n')", "s.glob('*re*')",
                   "inCidr(s, '10.0.0.0/8')", "inCidr(s, '10.1.0.0/16')", "s == " + word})};
  std::vector<std::string> where{tests[family % tests.size()]};
  if (dice_->chance(20)) where.front() = "(" + where.front() + " || " + dice_->among(tests) + ")";
  if (dice_->chance(20)) where.push_back(alpha_test());
  Part condition = Part::map().set("match", type.name).set("where", Part::all_of(where));
  bind_fact(condition, type);
  has_trigger_ = true;
  trigger_ = facts_.back();
  when_.items.push_back(condition);
}

void RuleWriter::add_values() {
  Part condition = Part::map();
  if (kind_ == Kind::event && dice_->chance(25)) {
    const std::string name = fresh("e");
    const std::string list = dice_->chance(80) ? dice_->among(lists_, "[1, 2]") : "[" + any_key() + ", 2, 2]";
    condition.set("each", Part::quoted(list)).set("as", name);
    (dice_->chance(setting_->loyalty) && !keys_.empty() ? others_ : keys_).push_back(name);
    shown_.push_back(name);
  } else if (dice_->chance(35)) {
    const std::string key = fresh("w");
    const std::string sum = fresh("w");
    condition.set("let", Part::map()
                             .set(key, Part::quoted(dice_->among(keys_, "1")))
                             .set(sum, Part::quoted(number() + " + " + dice_->pick({"1", key, number()}))));
    if (!keys_.empty()) keys_.push_back(key);
    numbers_.push_back(sum);
    shown_.push_back(sum);
  } else {
    const std::string left = numbers_.empty() ? "2" : numbers_.back();
    condition.set(
        "test",
        Part::quoted(left + dice_->pick({" >= 1", " >= 2", " > 2", " < 3", " != 2", " <= " + number()})));
  }
  when_.items.push_back(condition);
}

void RuleWriter::add_condition() {
  if (kind_ == Kind::event && !has_trigger_ && dice_->chance(85)) return add_trigger();
  if (!shown_.empty() && dice_->chance(25)) return add_values();
  const bool needs_key = keys_.empty() && dice_->chance(90);
  std::string verb = needs_key
                         ? dice_->pick({"match", "match", "aggregate"})
                         : dice_->pick({"match", "match", "exists", "not", "not", "aggregate", "aggregate"});
  const bool needs_entity = verb == "match" && !has_trigger_;
  const TypeSketch type = choose_type(needs_entity || dice_->chance(has_trigger_ ? 30 : 45));
  if (needs_entity && !type.is_entity) verb = "aggregate";
  add_facts(verb, type);
}

Part RuleWriter::emit() {
  Part data = Part::map();
  for (const std::string& shown : shown_) data.set(fresh("d"), Part::quoted(shown));
  if (!facts_.empty() && dice_->chance(15))
    data.set("since", Part::quoted("now() - time(" + dice_->among(facts_) + ")"));
  if (data.items.empty()) data.set("fired", "true");
  Part action = Part::map().set("emit", data);
  if (dice_->chance(10))
    action.set("message", Part::quoted("${" + any_key() + "} has ${" + dice_->among(texts_, "1") + "}"));
  return action;
}

void RuleWriter::set_nested(Part& set) {
  const std::string value = "size(" + dice_->among(lists_, "[1]") + ")";
  if (dice_->chance(50)) {
    set.set("o.x", Part::quoted(value));
  } else {
    set.set("o", Part::quoted(dice_->pick({"{'x': " + value + "}", "{'x': 3}", "{'y': 1}", "null"})));
  }
}

Part RuleWriter::fields_of(const TypeSketch& type) {
  const bool same_key = dice_->chance(type.is_entity ? setting_->loyalty : 75);
  const bool has_old = type.is_entity && type.stratum < 0;
  Part set = Part::map();
  set.set("k", Part::quoted(same_key ? dice_->among(keys_, "1") : any_key()));
  if (std::ranges::count(type.key, "j") != 0 || dice_->chance(80))
    set.set("j", Part::quoted(dice_->among(others_, "2")));
  set.set("v",
          Part::quoted(has_old && dice_->chance(60) ? "coalesce(old.v, 0) + " + dice_->pick({"1", number()})
                                                    : number()));
  if (!facts_.empty() && dice_->chance(70)) set.set("n", Part::quoted(dice_->among(facts_) + ".n"));
  if (dice_->chance(30)) set_nested(set);
  if (dice_->chance(40)) set.set("s", Part::quoted(dice_->among(texts_, "'red'")));
  if (dice_->chance(40)) set.set("l", Part::quoted(dice_->among(lists_, "[1, 2]")));
  if (dice_->chance(60)) set.set("f", Part::quoted(has_old ? "old == null" : number() + " > 1"));
  if (!type.is_entity)
    set.set("h", Part::quoted(trigger_.empty() ? "1" : "coalesce(" + trigger_ + ".h, 0) + 1"));
  return set;
}

Part RuleWriter::write() {
  if (!entities_.empty() && dice_->chance(45)) {
    const auto [name, type] = dice_->among(entities_);
    if (!type.is_reference() || !dice_->chance(setting_->loyalty - 10)) {
      if (dice_->chance(30)) return Part::map().set("delete", name);
      Part set = Part::map().set("v", Part::quoted(dice_->pick({"min(old.v + 1, 4)", "old.v", number()})));
      if (dice_->chance(40)) set.set("f", Part::quoted(dice_->pick({"!old.f", "true", "false"})));
      if (dice_->chance(30)) set_nested(set);
      return Part::map().set("update", name).set("set", set);
    }
  }
  const TypeSketch type = dice_->among(setting_->writable);
  const bool may_be_cycle = std::ranges::count(setting_->readable, type.name, &TypeSketch::name) != 0;
  if (!type.is_entity && may_be_cycle && !trigger_.empty()) {
    when_.items.push_back(Part::map().set("test", Part::quoted("coalesce(" + trigger_ + ".h, 0) < 2")));
  }
  if (!may_be_cycle) setting_->readable.insert(setting_->readable.end(), 2, type);
  return Part::map().set("insert", type.name).set("set", fields_of(type));
}

Part RuleWriter::actions() {
  Part list = Part::list();
  for (int chance = setting_->writes; dice_->chance(chance); chance /= 3) list.items.push_back(write());
  if (list.items.empty() || dice_->chance(80)) list.items.push_back(emit());
  if (dice_->chance(5)) list.items.insert(list.items.begin(), emit());
  return list;
}

Part RuleWriter::finish(const std::string& name) {
  if (kind_ == Kind::event && !has_trigger_) add_trigger();
  Part rule = Part::map().set("name", name);
  if (dice_->chance(25)) rule.set("salience", dice_->pick({"-1", "1", "1", "5"}));
  if (kind_ == Kind::definition) {
    Part then = Part::list();
    do {
      then.items.push_back(Part::map().set("derive", derived_.name).set("set", fields_of(derived_)));
    } while (dice_->chance(15));
    return rule.set("when", when_).set("then", then);
  }
  if (has_wait_ && dice_->chance(25)) rule.set("within", duration());
  if (!has_wait_ && !trigger_.empty() && dice_->chance(25))
    rule.set("group", dice_->pick({"one", "one", "two"}));
  if (dice_->chance(15)) {
    Part by = Part::list();
    if (dice_->chance(setting_->loyalty)) by.items.push_back(Part::quoted(dice_->among(keys_, "1")));
    if (dice_->chance(30)) by.items.push_back(Part::quoted(dice_->pick({any_key(), number()})));
    rule.set("suppress", Part::map().set("by", by).set("for", duration()));
  }
  if (dice_->chance(5)) rule.set("labels", Part::map().set("severity", "high"));
  if (kind_ == Kind::state) {
    if (dice_->chance(30)) rule.set("fire", "each_update");
    if (dice_->chance(20))
      rule.set("for", dice_->chance(70) ? Part::plain(duration()) : Part::quoted(number()));
    if (dice_->chance(50)) rule.set("clear", actions());
  }
  if (dice_->chance(90)) rule.set("then", actions());
  return rule.set("when", when_);
}

}  // namespace weir::oracle

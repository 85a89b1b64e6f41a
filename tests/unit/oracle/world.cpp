#include "world.h"

#include <algorithm>

#include "core/equality.h"

namespace weir::oracle {

Value World::read(const Reference& reference, const Match& match, const Fact* in_hand, const Fact* old) {
  if (reference.part == Reference::Part::output) {
    for (const auto& [name, value] : match.bindings.at(reference.binding).outputs) {
      if (name == reference.field.path) return value;
    }
    throw std::logic_error("no output named " + reference.field.path);
  }
  const Fact* fact = reference.binding == kThis  ? in_hand
                     : reference.binding == kOld ? old
                                                 : match.bindings.at(reference.binding).fact;
  if (fact == nullptr) return {};
  if (reference.part == Reference::Part::time) {
    return fact->own_time == kNoTime ? Value() : Value::of_time(fact->own_time);
  }
  if (reference.field.path.empty()) return fact->object;
  return convert(lookup(fact->fields, reference.field.path, arena), reference.field.type, arena);
}

Value World::evaluate(const ExprPtr& expr, const Match& match, const Fact* in_hand, const Fact* old) {
  spend();
  Compiled& compiled = compiled_[expr.get()];
  if (!compiled.evaluator) {
    compiled.evaluator = Evaluator(expr, [&](const Reference& reference) {
      compiled.references.push_back(reference);
      return Location{Location::In::registers, static_cast<std::uint32_t>(compiled.references.size() - 1)};
    });
  }
  registers_.clear();
  for (const Reference& reference : compiled.references) {
    registers_.push_back(read(reference, match, in_hand, old));
  }
  Context context{.registers = registers_.data(), .now = clock, .arena = &arena};
  return compiled.evaluator(context);
}

bool World::holds(const ExprPtr& expr, const Match& match, const Fact* in_hand) {
  return !expr || evaluate(expr, match, in_hand).is_true();
}

Value World::evaluate_map(const std::vector<NamedExpr>& values, const Match& match, const Fact* old) {
  std::vector<Member> members;
  members.reserve(values.size());
  for (const auto& [name, expr] : values) {
    members.push_back({Value::of_text(name), evaluate(expr, match, nullptr, old)});
  }
  return map_of(members);
}

Value World::list_of(const std::vector<Value>& items) { return copy(Value::of_list(items), arena); }

Value World::map_of(const std::vector<Member>& members) { return copy(Value::of_map(members), arena); }

Value World::key_of(TypeId type, const Value& fields) {
  std::vector<Value> key;
  for (const Field& field : rules.types[type].key) {
    key.push_back(convert(lookup(fields, field.path, arena), field.type, arena));
    if (key.back().is_null()) return {};
  }
  return list_of(key);
}

const Fact* World::find_entity(TypeId type, const Value& key) {
  for (const Fact* entity : facts[type]) {
    if (equal(key_of(type, entity->fields), key)) return entity;
  }
  return nullptr;
}

void World::remove_entity(TypeId type, const Value& key) { std::erase(facts[type], find_entity(type, key)); }

void World::write_entity(Fact fact) {
  remove_entity(fact.type, key_of(fact.type, fact.fields));
  fact.entered = clock;
  if (fact.own_time == kNoTime) fact.own_time = clock;
  fact.age = ++writes_;
  facts[fact.type].push_back(keep(fact));
}

void World::spend() {
  constexpr std::size_t kMaxArenaBytes = std::size_t{256} << 20;
  if (work_left_-- == 0 || arena.capacity() > kMaxArenaBytes) throw OverBudget();
}

}  // namespace weir::oracle

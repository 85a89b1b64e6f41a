#include "rete/actions.h"

#include "core/json.h"
#include "core/time_text.h"
#include "rete/partition.h"

namespace weir {
namespace {

/// The object with the members of `set` in place of those that they name or contain.
Value updated(const Value& object, const Value& set, Arena& arena) {
  const std::span<const Member> before = expand(object, arena).map();
  auto* const members = arena.allocate<Member>(before.size() + set.map().size());
  const auto is_replaced = [&](const Member& member) {
    return std::ranges::any_of(set.map(), [&](const Member& change) {
      return is_within_path(member.key.text(), change.key.text());
    });
  };
  Member* const kept = std::ranges::remove_copy_if(before, members, is_replaced).out;
  return Value::of_map({members, std::ranges::copy(set.map(), kept).out});
}

}  // namespace

Actions::Actions(Partition& partition)
    : partition_(partition),
      registers_(partition.network.registers),
      context_{.registers = registers_.data(), .arena = &partition.scratch},
      slots_(partition.network.slots.size() + 1) {
  for (const AlphaNetwork& inlet : partition.alpha.inserted) inlets_.emplace_back(inlet);
}

void Actions::run(const Activation& activation) {
  const Terminal& terminal = *activation.node->terminal;
  context_.now = partition_.context.now;
  activation.load(registers_);
  for (const CompiledAction& action : activation.clears ? terminal.clear : terminal.then) {
    if (action.action->kind == Action::Kind::emit) {
      emit(activation, action);
    } else if (action.table == kNoId) {
      insert_event(action);
    } else {
      change_entity(action);
    }
  }
  if (activation.clears && partition_.options.reports_ceased) {
    Effect& ceased = partition_.chronicle.add(Effect::Kind::ceased);
    ceased.rule = terminal.id;
    ceased.match = activation.identity;
  }
  if (context_.errors != 0)
    partition_.rule_counters[terminal.id].errors.add(std::exchange(context_.errors, 0), context_.last_error);
}

void Actions::emit(const Activation& activation, const CompiledAction& action) {
  const Terminal& terminal = *activation.node->terminal;
  if (std::exchange(printed_time_, context_.now) != context_.now) {
    time_text_.clear();
    write_time(context_.now, time_text_);
    time_text_ += R"(","id":"0000000000000000")";
  }
  std::string& text = partition_.chronicle.journal().text;
  Effect& record = partition_.chronicle.add(Effect::Kind::record);
  record.rule = terminal.id;
  record.action = action.action;
  record.match = activation.identity;
  record.cleared = activation.clears;
  record.text = &text;
  record.offset = text.size();
  text.append(terminal.record_start).append(time_text_);
  record.id_offset = text.size() - record.offset - kIdDigits - 1;
  if (action.message) write_json(action.message(context_), text.append(R"(,"message":)"));
  if (!terminal.rule->labels.empty()) text.append(R"(,"labels":)").append(terminal.rule->labels);
  if (activation.clears) text += R"(,"cleared":true)";
  text += R"(,"data":{)";
  for (std::size_t i = 0; i < action.values.size(); ++i)
    write_json(action.values[i](context_), text.append(action.prefixes[i]));
  text += "}}\n";
  record.size = text.size() - record.offset;
  record.digest = XXH3_64bits(text.data() + record.offset, record.size);
}

Value Actions::evaluate_set(const CompiledAction& action, Context& context) {
  auto* const members = context.arena->allocate<Member>(action.values.size());
  for (std::size_t i = 0; i < action.values.size(); ++i)
    members[i] = {action.names[i], action.values[i](context)};
  return Value::of_map({members, action.values.size()});
}

Value Actions::charged_set(const CompiledAction& action) {
  const Value set = evaluate_set(action, context_);
  for (const Member& member : set.map()) {
    if (member.value.borrows()) partition_.agenda.charge(borrowed_bytes(member.value));
  }
  return set;
}

void Actions::fill(const CompiledAction& action, const Value& set, const Row* stored, Value* columns) {
  Arena& arena = partition_.scratch;
  for (const Filling& filling : action.fillings) {
    Value& column = columns[filling.column];
    switch (filling.from) {
      case Filling::From::value:
        column = set.map()[filling.value].value;
        break;
      case Filling::From::lookup:
        column = stored != nullptr && filling.field.path.empty()
                     ? copy(updated(stored->values()[filling.column], set, arena), arena)
                     : lookup(set, filling.field.path, arena);
        break;
      case Filling::From::stored:
        column = stored->values()[filling.column];
        continue;
      case Filling::From::clock:
        column = Value::of_time(partition_.context.now);
        continue;
    }
    if (filling.field.type != FieldType::any) column = convert(column, filling.field.type, arena);
  }
}

void Actions::insert_event(const CompiledAction& action) {
  Partition& p = partition_;
  const TypeId type = action.action->type;
  fill(action, charged_set(action), nullptr, slots_.data());

  Arena& arena = p.chronicle.journal().arena;
  const std::vector<PortId>& ports = p.network.inserted[type].targets;
  p.context.fact = slots_.data();
  inlets_[type].match(p.context);
  for (const std::uint32_t filter : inlets_[type].failed_with_error()) {
    ++p.context.errors;
    p.note_errors(p.network.ports[ports[filter]].rules);
  }
  items_.clear();
  for (const std::uint32_t filter : inlets_[type].passed()) {
    const Port& port = p.network.ports[ports[filter]];
    project(p.network.layouts[port.layout], p.context, p.options.seat,
            [&](std::span<const Value> row, Route route) {
              items_.push_back({.columns = copy_row(row, arena, false),
                                .port = ports[filter],
                                .hash = route.hash,
                                .worker = route.worker,
                                .stage = static_cast<std::uint16_t>(port.stage)});
            });
    p.note_errors(p.network.ports[ports[filter]].rules);
  }
  if (items_.empty()) return;

  Effect& insert = p.chronicle.add(Effect::Kind::insert);
  insert.items = arena.copy_of(items_);
  const Step& parent = p.chronicle.step();
  insert.step = arena.make(Step{parent.time, parent.root, parent.generation + 1, &insert});
  if (std::ranges::contains(items_, p.options.stage, &Item::stage))
    p.inserted.push_back({&insert, p.agenda.cascade()});
}

const Value* Actions::evaluate_key(const CompiledAction& action, Context& context) const {
  Value* const key = evaluate_all(action.key, context);
  const std::vector<Field>& fields = partition_.network.rules.types[action.action->type].key;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].type != FieldType::any) key[i] = convert(key[i], fields[i].type, *context.arena);
  }
  if (has_null(key, fields.size())) {
    context.note_error("a key field is null");
    return nullptr;
  }
  static constexpr Value kNoFields;
  return fields.empty() ? &kNoFields : key;
}

void Actions::change_entity(const CompiledAction& action) {
  Partition& p = partition_;
  for (const Bind& bind : action.old) registers_[bind.target] = {};
  const Value* const key = evaluate_key(action, context_);
  if (key == nullptr) return;
  const Action::Kind kind = action.action->kind;
  if (kind == Action::Kind::remove) return p.entities.remove(action.table, key);

  const bool is_update = kind == Action::Kind::update;
  const Row* const stored = is_update || !action.old.empty() ? p.entities.find(action.table, key) : nullptr;
  if (stored != nullptr) {
    for (const Bind& bind : action.old)
      registers_[bind.target] = copy(stored->values()[bind.column], p.scratch);
  } else if (is_update) {
    return;
  }
  write_entity(action, charged_set(action), is_update ? stored : nullptr);
}

void Actions::write_entity(const CompiledAction& action, const Value& set, const Row* stored) {
  Partition& p = partition_;
  auto* const columns = p.scratch.allocate<Value>(action.fillings.size());
  fill(action, set, stored, columns);
  // An update leaves the time by which late input is judged, or it would make that input look out of date.
  p.entities.write(action.table, columns, stored != nullptr ? stored->time : p.context.now,
                   p.chronicle.next_age());
}

}  // namespace weir

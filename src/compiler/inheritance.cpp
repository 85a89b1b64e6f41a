#include "compiler/inheritance.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>

#include "compiler/units.h"

namespace weir {
namespace {

/// The same for two rules only if one's state means the same to the other.
std::string state_signature(const CheckedRules& rules, const Rule& rule) {
  std::string text = signature(*rule.as_written);
  for_each_type_read(rule, [&](TypeId id) {
    text += rules.types[id].is_entity ? "\nentity" : "\nevent";
    for (const Field& field : rules.types[id].key) text += '\0' + field.path;
  });
  return text;
}

/// For each rule, the earlier one with the same name and conditions, or null.
std::vector<const Rule*> unchanged_rules(const CheckedRules& earlier, const CheckedRules& rules) {
  absl::flat_hash_map<std::string_view, const Rule*> by_name;
  for (const Rule& rule : earlier.rules) by_name[rule.name] = &rule;
  std::vector<const Rule*> unchanged;
  for (const Rule& rule : rules.rules) {
    const Rule* const before = by_name[rule.name];
    const bool is_same = before == &rule || (before != nullptr && state_signature(earlier, *before) ==
                                                                      state_signature(rules, rule));
    unchanged.push_back(is_same ? before : nullptr);
  }
  return unchanged;
}

/// The old column that a new one was before a var or a declared type changed. Several of one shape pair up
/// in order.
std::uint32_t find_by_shape(const MemoryOutline& old, const MemoryOutline& now, std::size_t column) {
  const auto changed = [&](const MemoryOutline& own, const MemoryOutline& other) {
    std::vector<std::uint32_t> found;
    for (std::uint32_t i = 0; i < own.columns.size(); ++i) {
      if (own.columns[i].shape == now.columns[column].shape &&
          !std::ranges::contains(other.columns, own.columns[i].exact, &ColumnName::exact))
        found.push_back(i);
    }
    return found;
  };
  if (now.columns[column].shape.empty()) return kNoId;
  const std::vector<std::uint32_t> before = changed(old, now);
  const std::vector<std::uint32_t> after = changed(now, old);
  return before.size() == after.size() ? before[std::ranges::find(after, column) - after.begin()] : kNoId;
}

std::optional<Recipe> find_recipe(const MemoryOutline& old, const CatalogEntry& entry, std::size_t column) {
  const auto same = std::ranges::find(old.columns, entry.outline.columns[column].exact, &ColumnName::exact);
  if (same != old.columns.end())
    return Recipe{column_reader(static_cast<std::uint32_t>(same - old.columns.begin()))};
  const ExprPtr& term = entry.columns[column].term;
  if (const Evaluator reader = term ? read_from_columns(old.columns, term) : Evaluator())
    return Recipe{reader};

  const Reference reference = term && term->op == Op::reference ? term->reference : Reference{};
  if (reference.part == Reference::Part::time && reference.binding == kThis)
    return Recipe{.is_row_time = true};
  if (reference.part == Reference::Part::field && !reference.field.path.empty()) {
    const std::uint32_t whole = find_column(old.columns, field_of(reference.binding, {}));
    if (whole != kNoId) return Recipe{.source = column_reader(whole), .field = reference.field};
  }
  const std::uint32_t alike = find_by_shape(old, entry.outline, column);
  if (alike == kNoId) return std::nullopt;
  return Recipe{.source = column_reader(alike), .field = {.type = reference.field.type}};
}

/// The column that held the same aggregate's argument before a var in it changed.
std::optional<Recipe> find_argument(const MemoryOutline& old, const Rule& before, const Rule& rule,
                                    const Expr& term) {
  for (std::size_t binding = 0; binding < rule.conditions.size(); ++binding) {
    const std::vector<Aggregate>& compute = rule.conditions[binding].compute;
    for (std::size_t i = 0; i < compute.size(); ++i) {
      if (!compute[i].argument || signature(*compute[i].argument) != signature(term)) continue;
      const std::uint32_t column = find_column(old.columns, before.conditions[binding].compute[i].argument);
      if (column != kNoId) return Recipe{column_reader(column)};
    }
  }
  return std::nullopt;
}

/// Whether its rules must start afresh if it cannot be taken over.
bool is_vital(const CatalogEntry& entry) {
  return !entry.rules.empty() && entry.outline.kind != MemoryKind::suppressions;
}

}  // namespace

Value Recipe::operator()(Context& context, Time row_time) const {
  if (is_row_time) return Value::of_time(row_time == kNoTime ? context.now : row_time);
  if (!source) return {};
  Value value = source(context);
  if (!field.path.empty()) value = lookup(value, field.path, *context.arena);
  return field.type == FieldType::any ? value : convert(value, field.type, *context.arena);
}

Inheritance::Inheritance(const CheckedRules& earlier, std::vector<MemoryOutline> memories,
                         const CheckedRules& rules)
    : rules_(rules),
      memories_(std::move(memories)),
      earlier_rules_(unchanged_rules(earlier, rules)),
      is_unchanged_(earlier_rules_.begin(), earlier_rules_.end()) {
  for (std::uint32_t index = 0; index < memories_.size(); ++index) {
    for (const std::string& owner : memories_[index].owners)
      by_owner_[{memories_[index].kind, owner}] = index;
  }
  // A shared memory has the columns of all its rules. Only apart do they show which of them needs more.
  const std::set<RuleId> suspects = build({});
  if (suspects.empty()) return;
  lacking_ = build(suspects);
  if (lacking_ != suspects) build(lacking_);
}

std::uint32_t Inheritance::find_old(MemoryKind kind, const std::string& owner) const {
  const auto found = by_owner_.find({kind, owner});
  return found == by_owner_.end() ? kNoId : found->second;
}

std::uint32_t Inheritance::find_old(const CatalogEntry& entry, const std::vector<bool>& keeps_state) const {
  for (std::size_t i = 0; i < entry.outline.owners.size(); ++i) {
    if (!entry.rules.empty() && !keeps_state[entry.rules[i]]) continue;
    if (const std::uint32_t old = find_old(entry.outline.kind, entry.outline.owners[i]); old != kNoId)
      return old;
  }
  return kNoId;
}

std::optional<Heir> Inheritance::find_heir(const MemoryOutline& old, const CatalogEntry& entry) const {
  // These are all key, so one with fewer columns would cover more than it did.
  const bool is_key = old.kind == MemoryKind::suppressions || old.kind == MemoryKind::deletions;
  if (is_key && old.columns.size() != entry.columns.size()) return std::nullopt;
  Heir heir{&entry};
  for (std::size_t column = 0; column < entry.columns.size(); ++column) {
    std::optional<Recipe> recipe = find_recipe(old, entry, column);
    for (std::size_t i = 0; !recipe && entry.columns[column].term && i < entry.rules.size(); ++i) {
      if (const Rule* const before = earlier_rules_[entry.rules[i]])
        recipe = find_argument(old, *before, rules_.rules[entry.rules[i]], *entry.columns[column].term);
    }
    if (!recipe && !entry.columns[column].is_optional) return std::nullopt;
    if (!recipe) heir.missing.push_back(column);
    heir.recipes.push_back(recipe.value_or(Recipe{}));
  }
  return heir;
}

std::set<RuleId> Inheritance::build(const std::set<RuleId>& kept_apart) {
  const auto origin = [&](RuleId id, int binding) {
    if (!is_unchanged_[id]) return std::string();
    if (kept_apart.contains(id)) return fmt::format("rule {}", id);
    const std::string name = condition_name(rules_.rules[id], binding);
    return fmt::format("{} {} {} {}", find_old(MemoryKind::events, name),
                       find_old(MemoryKind::events, condition_name(rules_.rules[id], binding, true)),
                       find_old(MemoryKind::waits, name), find_old(MemoryKind::tallies, name));
  };
  catalog_.clear();
  network_ =
      std::make_unique<Network>(rules_, NetworkOptions{.keeps_entities_whole = true, .origin = origin});
  catalog_ = make_catalog(*network_);
  std::set<RuleId> lacking;
  for (const CatalogEntry& entry : catalog_) {
    const std::uint32_t old = find_old(entry, is_unchanged_);
    if (old != kNoId && is_vital(entry) && !find_heir(memories_[old], entry))
      lacking.insert_range(entry.rules);
  }
  return lacking;
}

Inheritance::Division Inheritance::divide(std::span<const std::uint64_t> rows,
                                          const Handover& handover) const {
  Division division{std::vector<std::vector<Heir>>(memories_.size()), is_unchanged_};
  for (const CatalogEntry& entry : catalog_) {
    const std::uint32_t old = find_old(entry, is_unchanged_);
    if (old == kNoId || rows[old] == 0 || !is_vital(entry) || find_heir(memories_[old], entry)) continue;
    for (const RuleId rule : entry.rules) division.keeps_state[rule] = false;
  }
  for (const CatalogEntry& entry : catalog_) {
    const std::uint32_t old = find_old(entry, division.keeps_state);
    if (old == kNoId || handover.moves.contains(&entry)) continue;
    if (std::optional<Heir> heir = find_heir(memories_[old], entry))
      division.heirs[old].push_back(std::move(*heir));
  }
  return division;
}

Handover Inheritance::plan_handover(const std::vector<CatalogEntry>& earlier, bool has_stamps) const {
  std::multimap<std::pair<std::uint32_t, std::string_view>, const CatalogEntry*> unclaimed;
  std::vector<bool> is_stamped(memories_.size());
  for (const CatalogEntry& entry : earlier) {
    const std::uint32_t old = find_old(entry.outline.kind, entry.outline.owners.front());
    if (!entry.form.empty()) unclaimed.insert({{old, entry.form}, &entry});
    is_stamped[old] = has_stamps && entry.may_hold_stamps;
  }
  Handover handover{.is_left_out = std::vector(memories_.size(), true)};
  bool copies_stamps = false;
  for (const CatalogEntry& entry : catalog_) {
    const std::uint32_t old = find_old(entry, is_unchanged_);
    if (old == kNoId) continue;
    const auto same = unclaimed.find({old, entry.form});
    if (same != unclaimed.end() &&
        std::ranges::none_of(entry.rules, [&](RuleId id) { return lacking_.contains(id); })) {
      handover.moves[&entry] = unclaimed.extract(same).mapped();
    } else {
      handover.is_left_out[old] = false;
      copies_stamps |= is_stamped[old];
    }
  }
  // A copied age is a number, which cannot be compared with the stamp that it was.
  std::erase_if(handover.moves, [&](const auto& move) {
    const std::uint32_t old = find_old(*move.first, is_unchanged_);
    if (!copies_stamps || !is_stamped[old]) return false;
    handover.is_left_out[old] = false;
    return true;
  });
  return handover;
}

}  // namespace weir

#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/checked_rules.h"
#include "rules/definitions.h"

namespace weir {

/// Stands for a type whose name was wrong. No rule set that holds it leaves the checker.
inline constexpr TypeId kUnknownType = ~TypeId{0};

/// A binding's name, used where a bare name could also be a field of the fact in hand.
struct BindingUse {
  TypeId type = 0;
  std::string name;
  YamlNode source;
  std::size_t offset = 0;  ///< Into the text of `source`.
};

/// What the passes of the checker share. `checked` has one type or rule for each in `written`, in order.
struct CheckContext {
  const RuleSetDefinition& written;
  Diagnostics& diagnostics;
  CheckedRules checked;
  absl::flat_hash_map<std::string_view, TypeId> type_ids;
  absl::flat_hash_map<std::string_view, ExprPtr> vars;  ///< Null if the value was wrong.

  /// For each type, the first parts of the paths that anything declares, reads or sets.
  std::vector<absl::flat_hash_set<std::string>> known_fields;
  std::vector<BindingUse> binding_uses;

  /// Reports an unknown name, and then gives kUnknownType.
  TypeId find_type(const WrittenName& name);
  /// Whether the type is known, and known to be an event or an entity.
  bool is_certain(TypeId type) const { return type != kUnknownType && !written.types[type].damaged; }
  void note_field(TypeId type, std::string_view path);
  /// The path with its declared type. Throws ExprError at `offset` if `fields` leaves it out.
  Field field_of(TypeId type, const std::string& path, std::size_t offset);
};

// The passes, in order.

void check_rule(const RuleDefinition& written, CheckContext& context);
/// Gives each derived type its stratum.
void check_derived_types(CheckContext& context);
/// For a rule set with no errors.
void warn_about_suspect_rules(CheckContext& context);

}  // namespace weir

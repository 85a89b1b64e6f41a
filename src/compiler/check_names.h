#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/check_context.h"
#include "expr/resolve.h"

namespace weir {

/// What an expression may read at the place where it stands, besides bindings and vars.
struct Place {
  std::optional<TypeId> fact;  ///< The type of the fact in hand.
  std::string_view fact_name;  ///< Its own `as`, if that stands for it here.
  std::optional<TypeId> old;   ///< The type of `old`.
  std::string_view no_clock;   ///< Why `now()` cannot be read; empty if it can.
  bool is_value = false;       ///< Its value is kept or sent, so a bare word may be meant as text.
};

/// The names that one rule, or one type, has bound so far.
class Names {
 public:
  struct Binding {
    enum class Kind : std::uint8_t { fact, aggregate, value };

    Kind kind = Kind::fact;
    std::string name;
    int condition = 0;
    TypeId type = kUnknownType;
    std::vector<std::string> outputs;  ///< Of an aggregate.
  };

  /// `rule` is null for the expressions of a type.
  Names(CheckContext& context, const RuleDefinition* rule) : context_(context), rule_(rule) {}

  /// Reports a name that is taken, or that no expression could spell.
  void bind(Binding binding, const SourcePosition& position);
  const Binding* find(std::string_view name) const;
  /// In the order they were bound.
  const std::vector<Binding>& bindings() const { return bindings_; }
  /// What the name stands for, with a dotted path after it. Throws ExprError at `offset`.
  ExprPtr value_of(const Binding& binding, const std::string& path, std::size_t offset);
  /// Why `name` is not a binding here.
  std::string explain_unknown(std::string_view name) const;

  /// Never null: a wrong expression is reported, and another stands in.
  ExprPtr resolve(const ExprDefinition& expr, const Place& place);
  /// For an expression that must hold. Null if it is absent.
  ExprPtr resolve_condition(const std::optional<ExprDefinition>& expr, const Place& place);
  std::vector<NamedExpr> resolve_all(const std::vector<NamedDefinition>& named, const Place& place);

 private:
  ExprPtr resolve_collection(const ExprDefinition& expr, const Place& place);
  ExprPtr resolve_name(const NameUse& use, const ExprDefinition& expr, const Place& place);
  ExprPtr resolve_var(const NameUse& use) const;
  ExprPtr field_reference(int binding, TypeId type, const std::string& path, std::size_t offset);
  bool is_bound_later(std::string_view name) const;

  CheckContext& context_;
  const RuleDefinition* rule_;
  std::vector<Binding> bindings_;
  absl::flat_hash_map<std::string, std::size_t> binding_indexes_;
};

/// Whether `Names::resolve` gave this in place of a wrong expression.
bool is_stand_in(const ExprPtr& expr);

}  // namespace weir

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rules/definitions.h"

// Expressions are built as trees, never as text, so nothing in a Sigma rule can be taken for weir's syntax.

namespace weir::tree {

ExprPtr text(std::string_view value);
ExprPtr integer(std::size_t value);
ExprPtr boolean(bool value);
/// One value as it is, and several as a list.
ExprPtr one_or_list(const std::vector<Value>& values);
ExprPtr one_or_list(const std::vector<std::string>& texts);
/// A binding, or `this`, and a dotted path in it, which may be empty.
ExprPtr read(std::string name, std::string path = {});
ExprPtr call(std::string function, std::vector<ExprPtr> args);
ExprPtr compare(Op op, ExprPtr left, ExprPtr right);
/// `==` for one constant, and `in` for a list.
ExprPtr is_among(ExprPtr subject, ExprPtr constants);
ExprPtr negation(ExprPtr test);
ExprPtr all_of(std::vector<ExprPtr> tests);
ExprPtr any_of(std::vector<ExprPtr> tests);
/// What reads `this`, made to read a binding.
ExprPtr on_binding(const ExprPtr& expr, const std::string& binding);

ExprDefinition placed(ExprPtr expr, const SourcePosition& position);
NamedDefinition named(std::string name, ExprPtr expr, const SourcePosition& position);

}  // namespace weir::tree

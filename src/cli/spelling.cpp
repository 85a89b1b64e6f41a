#include "cli/spelling.h"

#include <fmt/core.h>

namespace weir {

std::string spell_expression(const Expr& expr, const Rule& rule,
                             const std::function<std::string(std::size_t condition)>& name_of) {
  return to_string(expr, [&](const Reference& reference) -> std::string {
    const std::string owner =
        reference.binding < 0 ? "" : name_of(static_cast<std::size_t>(reference.binding));
    const std::string& path = reference.field.path;
    if (reference.part == Reference::Part::time)
      return fmt::format("time({})", owner.empty() ? "this" : owner);
    if (path.empty()) return owner.empty() ? "this" : owner;
    return owner.empty() || !rule.conditions[reference.binding].reads_facts() ? path : owner + '.' + path;
  });
}

}  // namespace weir

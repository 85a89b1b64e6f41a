#include "compiler/rule_error.h"

#include <fmt/core.h>

namespace weir {

Diagnostic error_in_rule(const Rule& rule, std::string_view problem) {
  const std::size_t colon = rule.position.rfind(':');
  return {.file = rule.position.substr(0, colon),
          .line = std::stoi(rule.position.substr(colon + 1)),
          .column = 1,
          .message = fmt::format("rule '{}' {}", rule.name, problem)};
}

}  // namespace weir

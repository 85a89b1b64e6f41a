// Any text is a rule set that compiles to a network, or is refused with a cause.

#include "weir/rules.h"

#include "harness.h"

void weir::fuzz(std::string_view input) {
  try {
    Rules::parse(std::string(input));
  } catch (const LoadError& error) {
    require_cause(error);
  }
}

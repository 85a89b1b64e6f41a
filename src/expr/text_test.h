#pragma once

#include "expr/constant.h"

// What `contains`, `startsWith`, `endsWith`, `matches`, `glob`, `inCidr` and `inDomain` share. Each is an
// Op::call of that name, whose args are the subject and one pattern or a list of patterns.

namespace weir {

/// Whether `test` holds for the subject's text, or for that of one of its elements. Null is skipped. Any
/// other value that is not text, a number too, is skipped and sets `wrong_type`: one error, if the result is
/// false.
template <class Test>
bool any_text(const Value& subject, bool& wrong_type, const Test& test) {
  for (const Value& item : one_or_many(subject)) {
    if (item.is_text()) {
      if (test(item.text())) return true;
    } else if (!item.is_null()) {
      wrong_type = true;
    }
  }
  return false;
}

}  // namespace weir

#pragma once

#include <string>
#include <string_view>

#include "expr/expr.h"

namespace weir {

struct ExprToken {
  enum class Kind : std::uint8_t { end, word, symbol, literal };

  Kind kind = Kind::end;
  std::string_view spelling;
  std::size_t offset = 0;
  ExprPtr literal;

  std::size_t end() const { return offset + spelling.size(); }
};

/// The first token at or after `offset`. Throws ExprError.
ExprToken read_token(std::string_view text, std::size_t offset);

}  // namespace weir

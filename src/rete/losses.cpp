#include "rete/losses.h"

#include "core/packing.h"
#include "rete/keys.h"

namespace weir {
namespace {

constexpr std::size_t kLossCells = std::size_t{1} << 15;

}  // namespace

std::size_t Losses::cell_of(const Value* key) const {
  return lasting_digest({}, {key, key_width_}) % kLossCells;
}

void Losses::note_cell(std::size_t cell, Time until) {
  cells_.resize(kLossCells, kNoTime);
  cells_[cell] = std::max(cells_[cell], until);
  latest_ = std::max(latest_, until);
}

Value Losses::saved(Time now, Arena& arena) const {
  auto* const first = arena.allocate<Value>(2 * cells_.size());
  Value* end = first;
  for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
    if (cells_[cell] <= now) continue;
    *end++ = Value::of_unsigned(cell);
    *end++ = Value::of_integer(cells_[cell]);
  }
  return Value::of_list({first, end});
}

void Losses::load(const Value& saved) {
  require_sound(saved.is_list());
  for (std::span rest = saved.list(); rest.size() >= 2; rest = rest.subspan(2))
    note_cell(rest[0].large() % kLossCells, rest[1].integer());
}

}  // namespace weir

#include "rete/memory_access.h"

#include <ranges>

#include "core/packing.h"

namespace weir {

Value ages_to_column(std::span<const Age> ages, Arena& arena) {
  const auto to_value = [](Age age) { return Value::of_unsigned(age.overall()); };
  return Value::of_list(arena.copy_of(ages | std::views::transform(to_value)));
}

std::span<const Age> ages_of_column(const Value& column, std::size_t count, Arena& arena) {
  require_sound(column.is_list() && column.list().size() == count);
  const auto to_age = [](const Value& number) { return Age::of(number.large()); };
  return arena.copy_of(column.list() | std::views::transform(to_age));
}

}  // namespace weir

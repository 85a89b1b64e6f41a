#include "rete/keys.h"

#include <absl/container/flat_hash_set.h>

#include "core/equality.h"
#include "core/json.h"

namespace weir {

std::span<const Value> distinct_elements(const Value& container, Context& context) {
  if (is_object(container)) return keys_of(container, *context.arena);
  if (!container.is_list()) {
    if (!container.is_null()) context.note_error("`in` needs a list or a map");
    return {};
  }
  constexpr std::size_t kShortList = 16;
  const std::span<const Value> list = container.list();
  auto* const distinct = context.arena->allocate<Value>(list.size());
  Value* end = distinct;
  absl::flat_hash_set<Value, ValueHash, ValueEqual> seen;
  for (const Value& element : list) {
    if (element.is_null()) continue;
    const bool is_new =
        list.size() > kShortList
            ? seen.insert(element).second
            : std::none_of(distinct, end, [&](const Value& other) { return equal(element, other); });
    if (is_new) *end++ = element;
  }
  return {distinct, end};
}

std::uint64_t lasting_digest(std::string prefix, std::span<const Value> key) {
  for (const Value& part : key) write_plain(part, prefix += '\0');
  return XXH3_64bits(prefix.data(), prefix.size());
}

}  // namespace weir

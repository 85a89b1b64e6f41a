#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/packing.h"
#include "io/commit_log.h"

namespace weir {

using EntryVisitor = std::function<void(EntryKind kind, std::string_view name, std::string_view body)>;

/// Each appends entries of a snapshot. They own what they need, and are called from another thread.
using LateEntries = std::vector<std::function<void(std::string&)>>;

/// Appends one. The body is in two parts, to be joined.
inline void write_entry(std::string& out, EntryKind kind, std::string_view name, std::string_view body,
                        std::string_view rest_of_body = {}) {
  Packer{out}(static_cast<std::uint64_t>(kind), name, body.size() + rest_of_body.size());
  out.append(body).append(rest_of_body);
}

/// Throws BadState.
inline void read_entries(std::string_view bytes, const EntryVisitor& visit) {
  while (!bytes.empty()) {
    Unpacker head(bytes);
    const std::uint64_t kind = head.number();
    const std::string_view name = head.text();
    const std::uint64_t size = head.number();
    require_sound(kind <= static_cast<std::uint64_t>(EntryKind::firing) && size <= head.rest().size());
    visit(static_cast<EntryKind>(kind), name, head.rest().substr(0, size));
    bytes = head.rest().substr(size);
  }
}

}  // namespace weir

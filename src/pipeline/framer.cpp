#include "pipeline/framer.h"

#include <cstring>

#include "pipeline/object_reader.h"
#include "weir/engine.h"

namespace weir {

void Framer::keep(std::string_view unfinished) {
  // Two more, as the last may be taken for the CR of a line end.
  constexpr std::size_t kMostKept = kMaxLineBytes + 2;
  unfinished_.append(unfinished.substr(0, kMostKept - unfinished_.size()));
}

std::optional<Block> Framer::take(std::size_t size, const Fill& fill) {
  Block block{.capacity = unfinished_.size() + size + kBlockPadding};
  block.memory = std::make_unique_for_overwrite<char[]>(block.capacity);
  char* const start = block.memory.get() + unfinished_.size();
  const std::string_view fresh(start, fill({start, size}));
  const auto* const last_newline = static_cast<const char*>(memrchr(start, '\n', fresh.size()));
  if (last_newline == nullptr) {
    keep(fresh);
    return std::nullopt;
  }
  unfinished_.copy(block.memory.get(), unfinished_.size());
  block.text = {block.memory.get(), last_newline + 1};
  std::string().swap(unfinished_);  // One long line must not leave a connection with a large buffer.
  keep(fresh.substr(static_cast<std::size_t>(last_newline + 1 - start)));
  std::memset(start + fresh.size(), 0, kBlockPadding);
  return block;
}

std::optional<Block> Framer::take(std::string_view bytes) {
  if (!bytes.contains('\n')) {
    keep(bytes);
    return std::nullopt;
  }
  return take(bytes.size(), [&](std::span<char> room) { return bytes.copy(room.data(), room.size()); });
}

std::optional<Block> Framer::read(std::size_t size, const Fill& fill) {
  std::optional<Block> block = take(size, [&](std::span<char> room) {
    const std::size_t filled = fill(room);
    has_ended_ = filled == 0;
    return filled;
  });
  return has_ended_ ? finish() : std::move(block);
}

std::optional<Block> Framer::finish() { return unfinished_.empty() ? std::nullopt : take("\n"); }

}  // namespace weir

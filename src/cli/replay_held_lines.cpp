#include "cli/replay_held_lines.h"

#include <algorithm>

#include "io/lines.h"

namespace weir {

void HeldLines::add(std::string_view lines) {
  newest_ += lines;
  if (newest_.size() < room_) return;
  oldest_.append(newest_);
  newest_.clear();
}

void HeldLines::release(const std::function<void(std::string_view)>& take) const {
  constexpr std::uint64_t kBlockBytes = std::uint64_t{1} << 20;
  std::string block;
  for (std::uint64_t offset = 0; offset < oldest_.size(); offset += kBlockBytes) {
    const std::size_t carried = block.size();
    block.resize(carried + std::min(kBlockBytes, oldest_.size() - offset));
    oldest_.read_at(offset, std::span(block).subspan(carried));
    oldest_.discard(offset, kBlockBytes);
    const std::size_t whole = whole_lines_size(block);
    take(std::string_view(block).substr(0, whole));
    block.erase(0, whole);
  }
  take(newest_);
}

}  // namespace weir

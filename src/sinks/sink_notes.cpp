#include "sinks/sink_notes.h"

#include <xxhash.h>

#include "core/packing.h"
#include "sinks/alert_lines.h"

namespace weir {
namespace {

/// Calls `visit` with each line and its hash.
void hash_lines(std::string_view lines, const auto& visit) {
  while (!lines.empty()) {
    const std::string_view line = first_line(lines);
    const std::string_view lasting = without_run(line);
    visit(line, XXH3_64bits(lasting.data(), lasting.size()));
    lines.remove_prefix(line.size());
  }
}

}  // namespace

SinkProgress SinkProgress::read(std::string_view body) {
  Unpacker items(body);
  return {items.number(), {items.number(), items.number()}, items.number()};
}

std::string SinkProgress::body() const {
  std::string bytes;
  Packer{bytes}(delivered, mark.file, mark.offset, end);
  return bytes;
}

LoggedBatch LoggedBatch::read(std::string_view body) {
  Unpacker items(body);
  LoggedBatch batch{std::vector<Target>(items.count())};
  for (Target& target : batch.targets) target = {items.text(), items.number()};
  batch.read_at = items.integer();
  batch.lines = items.rest();
  require_sound(batch.lines.ends_with('\n'));
  return batch;
}

CommitLog::Place LoggedBatch::add_to(CommitLog& log) const {
  std::string head;
  Packer pack(head);
  pack(targets.size());
  for (const Target& target : targets) pack(target.sink, target.position);
  pack(read_at);
  return log.add(EntryKind::batch, {}, head, lines);
}

void GivenLines::add(std::string_view lines) {
  hash_lines(lines, [this](std::string_view /*line*/, std::uint64_t hash) { ++counts_[hash]; });
}

SinkBatch GivenLines::take_from(const SinkBatch& batch) {
  SinkBatch others{.read_at = batch.read_at};
  hash_lines(batch.lines, [&](std::string_view line, std::uint64_t hash) {
    if (const auto found = counts_.find(hash); found == counts_.end()) {
      others.lines += line;
      ++others.records;
    } else if (--found->second == 0) {
      counts_.erase(found);
    }
  });
  return others;
}

}  // namespace weir

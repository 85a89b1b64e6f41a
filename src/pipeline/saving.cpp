#include "pipeline/saving.h"

#include <fmt/core.h>

#include <ranges>

#include "core/heap_merge.h"
#include "core/packing.h"

namespace weir {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{256} << 10;

std::uint64_t source_digest(const Rules& rules) {
  return XXH3_64bits(rules.source().data(), rules.source().size());
}

/// One memory's rows, from all the workers that have some.
class MemorySaver {
 public:
  MemorySaver(const CatalogEntry& entry, std::span<const std::unique_ptr<Shard>> shards, bool is_left_out)
      : entry_(entry) {
    if (is_left_out) return;
    // Only the keys that were lost differ between copies.
    const bool is_copied =
        entry.placement == Placement::Kind::copied && entry.outline.kind != MemoryKind::losses;
    for (const auto& shard : shards.first(is_copied ? 1 : shards.size())) {
      shard->context_at_rest();
      Part& part = parts_.emplace_back(shard.get(), shard->access(entry));
      part.access.list(part.rows);
      rows_ += part.rows.size();
    }
  }

  std::uint64_t rows() const { return rows_; }

  void write(std::size_t index, const BlockWriter& write_block) {
    std::vector<Part*> heap;
    for (Part& part : parts_) {
      if (!part.rows.empty()) heap.push_back(&part);
    }
    const auto is_later = [](const Part* a, const Part* b) { return place_of(*a) > place_of(*b); };
    std::ranges::make_heap(heap, is_later);
    while (!heap.empty()) {
      std::string block;
      block.reserve(kBlockBytes + kBlockBytes / 16);
      Packer out(block);
      out(index);
      while (!heap.empty() && block.size() < kBlockBytes)
        take_earliest(heap, is_later, [&](Part* part) { return pack_next(*part, out); });
      write_block(std::move(block));
    }
    parts_.clear();
  }

 private:
  struct Part {
    Shard* shard;
    MemoryAccess access;
    std::vector<Row*> rows;
    std::size_t next = 0;
  };

  /// Events must come back oldest first. The rest come back fastest in the order that they expire.
  static std::pair<Time, std::uint64_t> place_of(const Part& part) {
    const Row& row = *part.rows[part.next];
    return {row.time, row.age.overall()};
  }

  /// False after the last.
  bool pack_next(Part& part, Packer& out) const {
    constexpr std::size_t kRowsAhead = 8;
    if (part.next + kRowsAhead < part.rows.size()) prefetch(part.rows[part.next + kRowsAhead]);
    Row& row = *part.rows[part.next++];
    part.shard->context_at_rest();
    out(row.time, row.age.overall());
    for (const Value& column : std::span(part.access.columns(row), entry_.columns.size())) out(column);
    return part.next < part.rows.size();
  }

  const CatalogEntry& entry_;
  std::vector<Part> parts_;
  std::uint64_t rows_ = 0;
};

/// `runs` are those of one chunk, in order.
std::string pack_held(std::span<const Run* const> runs, const CheckedRules& rules) {
  const Chunk& chunk = *runs.front()->chunk;
  std::string block;
  Packer out(block);
  if (std::ranges::any_of(rules.types, &Type::borrows_time)) {
    out(kHeldObjectsWithArrival, chunk.now);
  } else {
    out(kHeldObjects);
  }
  out(std::ranges::count(chunk.barred, true));
  for (RuleId rule = 0; rule < chunk.barred.size(); ++rule) {
    if (chunk.barred[rule]) out(rules.rules[rule].name);
  }
  for (const Run* run : runs) {
    for (const Arrival& arrival : std::span(chunk.arrivals).subspan(run->begin, run->end - run->begin)) {
      const std::string_view rest = chunk.block.text.substr(arrival.offset);
      out(arrival.time, arrival.has_own_time != 0, rest.substr(0, rest.find('\n')));
    }
  }
  return block;
}

}  // namespace

std::string save_outline(const Generation& generation) {
  const std::vector<MemoryOutline> memories = generation.as_predecessor().memories;
  std::string block;
  Packer out(block);
  out(kSnapshotMark, kSnapshotFormat, source_digest(generation.rules), memories.size());
  for (const auto& [kind, owners, columns] : memories) {
    out(static_cast<int>(kind), owners.size());
    for (const std::string& owner : owners) out(owner);
    out(columns.size());
    for (const ColumnName& column : columns) out(column.exact, column.shape);
  }
  return block;
}

Predecessor restore_outline(std::string_view block, const Rules& rules) {
  Unpacker in(block);
  require_sound(in.text() == kSnapshotMark);
  if (const std::uint64_t format = in.number(); format != kSnapshotFormat) {
    throw BadState(fmt::format("the snapshot has format {}, which only a later release can open", format));
  }
  if (in.number() != source_digest(rules)) throw BadState("the snapshot was taken under other rules");
  Predecessor predecessor{rules, std::vector<MemoryOutline>(in.count())};
  for (auto& [kind, owners, columns] : predecessor.memories) {
    kind = static_cast<MemoryKind>(in.number());
    owners.resize(in.count());
    for (std::string& owner : owners) owner = in.text();
    columns.resize(in.count());
    for (ColumnName& column : columns) column = {std::string(in.text()), std::string(in.text())};
  }
  return predecessor;
}

void save_content(Generation& generation, const BlockWriter& write, const Handover& handover) {
  std::vector<MemorySaver> memories;
  for (const CatalogEntry& entry : generation.inheritance->catalog()) {
    if (!entry.is_saved) continue;
    const bool is_left_out = !handover.is_left_out.empty() && handover.is_left_out[memories.size()];
    memories.emplace_back(entry, generation.stages.shards_of(entry.stage), is_left_out);
  }
  std::string position;
  Packer out(position);
  out(generation.stages.clock(), generation.stages.newest_age(generation.sequencer.last_root()));
  generation.publisher.save(out);
  generation.sequencer.save(out);
  for (const MemorySaver& memory : memories) out(memory.rows());
  write(std::move(position));

  for (std::size_t index = 0; index < memories.size(); ++index) memories[index].write(index, write);
  const std::vector<const Run*> held = generation.sequencer.held();
  const auto share_chunk = [](const Run* a, const Run* b) { return a->chunk == b->chunk; };
  for (const auto runs : held | std::views::chunk_by(share_chunk))
    write(pack_held(runs, generation.network.rules));
  write({});
}

}  // namespace weir

#include "rete/memory_limit.h"

#include <fmt/core.h>

#include "compiler/registers.h"
#include "rete/partition.h"
#include "weir/errors.h"

namespace weir {
namespace {

std::vector<const Counter*> byte_counters(Partition& p) {
  std::vector<const Counter*> counters;
  for (const auto& store : p.stores) {
    if (store) counters.push_back(&store->bytes());
  }
  for (TableId table = 0; table < p.network.tables.size(); ++table) {
    if (const Counter* const bytes = p.derivations.bytes(table)) counters.push_back(bytes);
  }
  for (const Node& node : p.network.nodes) {
    const bool keeps = has_left_memory(node) || node.kind == Node::Kind::every ||
                       (node.terminal && node.terminal->rule->suppress);
    if (keeps && p.holds(node)) counters.push_back(&p.node_counters[node.id].bytes);
  }
  return counters;
}

}  // namespace

bool MemoryLimit::must_shed(bool is_paused) {
  MemoryBudget* const budget = partition_.options.budget;
  if (budget == nullptr) return false;
  if (!counters_) counters_ = byte_counters(partition_);
  std::uint64_t held = 0;
  for (const Counter* bytes : *counters_) held += bytes->get();
  const std::uint64_t used = budget->used += held - std::exchange(reported_, held);
  if (budget->limit == 0) return false;
  // A little below the limit, so that entities cannot take the room that shedding makes.
  is_near_ = used >= budget->limit - budget->limit / 16;
  const bool is_lifted = is_paused && budget->is_lifted_by_pause;
  is_full_ = is_near_ && budget->sheds && !is_lifted;
  is_exceeded_ = is_full_ && used > budget->limit;
  if (is_lifted) return false;

  const auto largest =
      std::ranges::max_element(sheddable_, {}, [](const Sheddable& memory) { return memory.bytes->get(); });
  heaviest_ = largest == sheddable_.end() ? nullptr : &*largest;
  const std::uint64_t mine = heaviest_ == nullptr ? 0 : heaviest_->bytes->get();
  budget->heaviest[partition_.options.number] = mine;
  if (used <= budget->limit) return false;
  if (!budget->sheds)
    throw OutOfMemory(fmt::format("the rules need more than the memory limit of {} bytes", budget->limit));
  std::uint64_t most = 0;
  for (const std::uint64_t other : budget->heaviest) most = std::max(most, other);
  // Entities may hold the memory, and then a small group is not to blame either.
  least_to_blame_ = std::max(most / 2, budget->limit / 64 / budget->heaviest.size());
  // The shards of one rule hold about the same, and each sheds its part.
  return mine > 0 && mine >= most / 2;
}

void MemoryLimit::shed() {
  MemoryBudget& budget = *partition_.options.budget;
  const std::uint64_t excess = std::max(budget.used.load(), budget.limit) - budget.limit;
  const std::uint64_t before = heaviest_->bytes->get();
  std::uint64_t dropped = 0;
  while (heaviest_->bytes->get() + excess > before && heaviest_->drop_oldest()) ++dropped;
  for (const RuleId rule : heaviest_->rules) partition_.rule_counters[rule].shed.add(dropped);
  const std::uint64_t freed = before - heaviest_->bytes->get();
  is_exceeded_ = (budget.used -= freed) > budget.limit;
  reported_ -= freed;
}

}  // namespace weir

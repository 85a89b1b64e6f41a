#include "rete/left_memory.h"

#include "rete/keys.h"

namespace weir {

LeftMemory::LeftMemory(const Node& node, std::size_t extension_bytes, std::uint32_t extra_width,
                       Counter& bytes)
    : node_(node),
      width_(node.memory.key_width + static_cast<std::uint32_t>(node.memory.saved.size())),
      rows_(extension_bytes, width_ + extra_width, bytes),
      facts_(static_cast<std::uint32_t>(node.probe.keys.size()), bytes),
      boundary_(static_cast<std::uint32_t>(probe(Side::boundary).keys.size()), bytes),
      fact_proxies_(sizeof(Proxy), static_cast<std::uint32_t>(node.probe.keys.size()), bytes),
      boundary_proxies_(sizeof(Proxy), static_cast<std::uint32_t>(probe(Side::boundary).keys.size()), bytes) {
}

const Probe& LeftMemory::probe(Side side) const {
  if (side == Side::facts || !node_.memory.boundary_index) return node_.probe;
  return node_.in_state_rule ? *node_.since : *node_.until;
}

Row& LeftMemory::make(Context& context, std::span<const Value> extra, Time time, Age age) {
  auto* const values = context.arena->allocate<Value>(width_ + extra.size());
  Value* next = values;
  for (std::uint32_t i = 0; i < node_.memory.key_width; ++i) *next++ = node_.probe.keys[i](context);
  for (const std::uint32_t saved : node_.memory.saved) *next++ = context.registers[saved];
  for (const Value& value : extra) *next++ = value;
  return *rows_.make(values, time, age);
}

void LeftMemory::link(Row& row, Context& context) {
  if (node_.probe.spread) {
    add_proxies(row, Side::facts, context);
  } else if (!node_.terminal) {
    // A key with a null in it is indexed too. No fact has one, so it is never found.
    facts_.insert(row);
  }
  if (node_.memory.boundary_index) add_proxies(row, Side::boundary, context);
}

void LeftMemory::add_proxies(Row& owner, Side side, Context& context) {
  Row*& first = owner.extension<Proxies>().first;
  for_each_key(probe(side), context, [&](const Value* key) {
    first = (side == Side::facts ? fact_proxies_ : boundary_proxies_)
                .make(key, 0, {}, Proxy{&owner, first, side});
    (side == Side::facts ? facts_ : boundary_).insert(*first);
  });
}

void LeftMemory::unlink(Row& row) {
  if (!node_.probe.spread && !node_.terminal) facts_.erase(row);
  if (!has_proxies(node_)) return;
  for (Row* next = row.extension<Proxies>().first; next != nullptr;) {
    Row& proxy = *next;
    const Proxy links = proxy.extension<Proxy>();
    next = links.next;
    (links.side == Side::facts ? facts_ : boundary_).erase(proxy);
    (links.side == Side::facts ? fact_proxies_ : boundary_proxies_).destroy(proxy);
  }
}

void LeftMemory::swap(LeftMemory& other) noexcept {
  for (const auto pool : {&LeftMemory::rows_, &LeftMemory::fact_proxies_, &LeftMemory::boundary_proxies_})
    (this->*pool).swap(other.*pool);
  facts_.swap(other.facts_);
  boundary_.swap(other.boundary_);
}

}  // namespace weir

#pragma once

#include "compiler/network.h"
#include "rete/trail.h"

namespace weir {

/// The matches that stand at a node, hashed on what they look for. Each is a row with its registers.
/// A match that looks for several keys (an `in`, or a boundary with keys of its own) is found through
/// proxies.
class LeftMemory {
 public:
  enum class Side : std::uint8_t { facts, boundary };

  /// Where `has_proxies`, a row's extension must end with this.
  struct Proxies {
    Row* first = nullptr;
  };
  static bool has_proxies(const Node& node) { return node.probe.spread || node.memory.boundary_index; }

  /// `extra_width` is the number of values after the registers, for the caller's use.
  LeftMemory(const Node& node, std::size_t extension_bytes, std::uint32_t extra_width, Counter& bytes);

  /// A row of the present registers. The caller constructs its extension, and then links it.
  Row& make(Context& context, std::span<const Value> extra, Time time, Age age);
  void link(Row& row, Context& context);
  void unlink(Row& row);

  void restore(const Row& row, Value* registers) const {
    for (const Bind& bind : node_.memory.restore) registers[bind.target] = row.values()[bind.column];
  }
  /// Of the keys and the registers.
  std::uint32_t width() const { return width_; }
  const Value* extra(const Row& row) const { return row.values() + width_; }

  /// The matches that look for this key, oldest first. `visit` may unlink the one in hand.
  template <class Visit>
  void for_each(Side side, const Value* key, KeyHash hash, Visit visit) {
    const bool own_index = side == Side::boundary && node_.memory.boundary_index;
    const Bucket* const bucket = (own_index ? boundary_ : facts_).find(key, hash);
    if (bucket == nullptr) return;
    const bool by_proxy = own_index || node_.probe.spread;
    bucket->oldest_first(
        [&](Row& row) { return visit(by_proxy ? *row.extension<Proxy>().owner : row), true; });
  }

  template <class Visit>
  void for_each(Side side, const Value* key, Visit visit) {
    if (!index(side).empty()) for_each(side, key, index(side).hash_of(key), visit);
  }

  void swap(LeftMemory& other) noexcept;
  RowPool& rows() { return rows_; }
  Index& fact_index() { return facts_; }
  const Index& index(Side side) const {
    return side == Side::boundary && node_.memory.boundary_index ? boundary_ : facts_;
  }
  Trail trail(Side side) const {
    if (&index(side) == &boundary_) return {&boundary_, &boundary_proxies_};
    return {&facts_, node_.probe.spread ? &fact_proxies_ : &rows_};
  }

 private:
  struct Proxy {
    Row* owner;
    Row* next;
    Side side;
  };

  void add_proxies(Row& owner, Side side, Context& context);
  const Probe& probe(Side side) const;

  const Node& node_;
  std::uint32_t width_;
  RowPool rows_;
  Index facts_;
  Index boundary_;
  RowPool fact_proxies_;
  RowPool boundary_proxies_;
};

}  // namespace weir

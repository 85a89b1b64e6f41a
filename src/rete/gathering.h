#pragma once

#include <absl/container/fixed_array.h>

#include <memory>
#include <vector>

#include "compiler/network.h"
#include "core/counter.h"
#include "core/prefetch.h"
#include "rete/accumulator.h"

namespace weir {

/// A node's aggregates over members that are shown to it one by one, oldest first, and never leave.
class Gathering {
 public:
  /// With `bytes`, a member need not outlive the call that adds it, and an estimate of what is kept of the
  /// members is counted there.
  Gathering(const Node& node, Counter* bytes);
  Gathering(const Gathering&) = delete;
  Gathering& operator=(const Gathering&) = delete;
  ~Gathering();

  /// Takes `context.fact`.
  void add(Context& context);
  /// Writes the node's results to their registers.
  void bind(Context& context, Value* registers) const;
  /// Only without `bytes`.
  void clear();
  std::uint64_t size() const { return size_; }
  /// Whether it might keep another member besides those that it has.
  bool can_grow() const;
  void prefetch_parts() const {
    for (const Part& part : parts_) prefetch(part.accumulator.get());
  }

  /// The number of members, and then a column for each result that has an argument.
  void save(Value* columns, Arena& arena) const;
  /// Only with `bytes`, and before any `add`.
  void load(const Value* columns);

 private:
  /// Copies of the values that an accumulator may point to.
  struct Copies {
    Arena arena;
    std::size_t compact_at = 0;
  };
  struct Part {
    std::unique_ptr<SavableAccumulator> accumulator;  ///< Null for `count()`.
    std::unique_ptr<Copies> copies;
  };

  Value keep(Part& part, const Result& result, const Value& value, Context& context);
  void compact(Part& part, const Result& result, Context& context);
  void recount();

  const Node& node_;
  Counter* bytes_;
  std::size_t counted_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t order_ = 0;
  absl::FixedArray<Part, 2> parts_;  ///< By result.
};

}  // namespace weir

#pragma once

#include <absl/container/inlined_vector.h>

#include <memory>

#include "compiler/network.h"
#include "rete/accumulator.h"
#include "rete/losses.h"
#include "rete/trail.h"

namespace weir {

/// A right memory: facts hashed on a key, with the aggregates of each key. Its owner makes and frees the
/// rows.
class Store {
 public:
  Store(const StoreSpec& spec, const Layout& layout, std::size_t extension_bytes);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  const StoreSpec& spec() const { return spec_; }
  bool has_groups() const { return spec_.join_width < key_width_; }
  RowPool& rows() { return rows_; }
  Index& index() { return index_; }
  Counter& bytes() { return bytes_; }
  Losses& losses() { return losses_; }
  /// With a store of the same form: all but the losses, the counters too.
  void swap(Store& other) noexcept;
  Trail trail() const { return {&index_, &rows_}; }
  Trail summary_trail() const;

  /// Both give the row's bucket as it then is.
  Bucket link(Row& row, KeyHash hash, Context& context) {
    const Bucket bucket = index_.insert(row, hash);
    if (bucket.marked != 0 || bucket.size > summarise_above_) [[unlikely]]
      return summarise(bucket, context);
    return bucket;
  }
  Bucket unlink(Row& row) {
    const Bucket bucket = index_.erase(row);
    if (bucket.marked != 0) [[unlikely]]
      unsummarise(bucket, row);
    return bucket;
  }

  /// An aggregate over a bucket, or over nothing if that is null.
  Value statistic(const Bucket* bucket, std::uint32_t index, Context& context);

  /// The bucket of each group whose joined values are `key`.
  template <class Visit>
  void for_each_group(const Value* key, Visit visit) {
    if (spec_.join_width == 0) return index_.for_each_bucket(visit);
    if (const Bucket* const groups = groups_.find(key)) {
      groups->oldest_first([&](Row& group) { return visit(*index_.find(group.values())), true; });
    }
  }

 private:
  using Accumulators = absl::InlinedVector<std::unique_ptr<Accumulator>, 3>;
  /// A marked bucket has one. Small buckets do without: their members are few enough to read each time.
  struct Summary {
    Accumulators accumulators;
    Row* group = nullptr;          ///< In `groups_`.
    std::size_t copied_bytes = 0;  ///< Of its accumulators, as last counted.
  };

  Accumulators make_accumulators(Accumulator::Removal removal) const;
  Bucket summarise(Bucket bucket, Context& context);
  void unsummarise(Bucket bucket, Row& row);
  void count_copies(Summary& summary);
  void destroy_summary(Row& summary);

  const StoreSpec& spec_;
  std::uint32_t key_width_;
  Counter bytes_;
  RowPool rows_;
  Index index_;
  bool lists_groups_;
  std::uint32_t summarise_above_;
  std::size_t member_bytes_;
  RowPool summary_rows_;
  Index summaries_;
  RowPool group_rows_;
  Index groups_;
  Accumulators scratch_;
  Losses losses_;
};

}  // namespace weir

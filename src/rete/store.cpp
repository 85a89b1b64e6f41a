#include "rete/store.h"

namespace weir {
namespace {

constexpr std::uint32_t kSmallBucket = 8;

/// About what a store's accumulators take for each member.
std::size_t summary_bytes_per_member(const StoreSpec& spec) {
  using enum AggregateFunction;
  return 2 * sizeof(Value) * std::ranges::count_if(spec.statistics, [&](const Statistic& statistic) {
           const AggregateFunction function = statistic.function;
           if (function == min || function == max || function == newest) return spec.table != kNoId;
           return function == distinct || function == oldest || function == collect || function == percentile;
         });
}

}  // namespace

Store::Store(const StoreSpec& spec, const Layout& layout, std::size_t extension_bytes)
    : spec_(spec),
      key_width_(layout.key_width),
      rows_(extension_bytes, layout.width, bytes_),
      index_(layout.key_width, bytes_),
      lists_groups_(spec.join_width > 0 && has_groups()),
      summarise_above_(lists_groups_ ? 0 : (spec.statistics.empty() ? kNoId : kSmallBucket)),
      member_bytes_(summary_bytes_per_member(spec)),
      summary_rows_(sizeof(Summary), layout.key_width, bytes_),
      summaries_(layout.key_width, bytes_),
      group_rows_(0, layout.key_width, bytes_),
      groups_(spec.join_width, bytes_),
      scratch_(make_accumulators(Accumulator::Removal::never)),
      losses_(layout.key_width) {}

Store::~Store() {
  summaries_.drain([&](Row& summary) { destroy_summary(summary); });
}

void Store::swap(Store& other) noexcept {
  bytes_.swap(other.bytes_);
  for (const auto pool : {&Store::rows_, &Store::summary_rows_, &Store::group_rows_})
    (this->*pool).swap(other.*pool);
  for (const auto index : {&Store::index_, &Store::summaries_, &Store::groups_})
    (this->*index).swap(other.*index);
}

Store::Accumulators Store::make_accumulators(Accumulator::Removal removal) const {
  Accumulators accumulators;
  for (const Statistic& statistic : spec_.statistics) {
    accumulators.push_back(Accumulator::make(statistic.function, statistic.parameter, removal));
  }
  return accumulators;
}

Bucket Store::summarise(Bucket bucket, Context& context) {
  const KeyHash hash = bucket.hash;
  const Value* const key = bucket.newest->values();
  if (bucket.marked == 0) {
    index_.find(key, hash)->marked = bucket.marked = 1;
    Row& created = *summary_rows_.make(
        key, 0, {}, Summary{.group = lists_groups_ ? group_rows_.make(key, 0, {}) : nullptr});
    summaries_.insert(created, hash);
    if (lists_groups_) groups_.insert(*created.extension<Summary>().group);
  }
  Summary& summary = summaries_.newest(key, hash)->extension<Summary>();
  Accumulators& accumulators = summary.accumulators;
  const auto add = [&](const Row& row) {
    bytes_.add(member_bytes_);
    for (std::size_t i = 0; i < accumulators.size(); ++i) {
      const Value& value = row.values()[spec_.statistics[i].column];
      if (!accumulators[i]->add(row.age.in_shard(), value)) context.note_error(Accumulator::kWrongType);
      if (value.borrows() && spec_.statistics[i].function == AggregateFunction::distinct)
        count_copies(summary);
    }
    return true;
  };
  if (!accumulators.empty()) {
    add(*bucket.newest);
  } else if (bucket.size > kSmallBucket && !spec_.statistics.empty()) {
    accumulators = make_accumulators(spec_.table == kNoId ? Accumulator::Removal::oldest_first
                                                          : Accumulator::Removal::any_order);
    bytes_.add(accumulators.size() * Accumulator::kUsualBytes);
    bucket.oldest_first(add);
  }
  return bucket;
}

void Store::unsummarise(Bucket bucket, Row& row) {
  Row& summary_row = *summaries_.newest(row.values(), bucket.hash);
  Summary& summary = summary_row.extension<Summary>();
  const Accumulators& accumulators = summary.accumulators;
  if (!accumulators.empty()) bytes_.subtract(member_bytes_);
  if (bucket.size == 0) {
    bytes_.subtract(accumulators.size() * Accumulator::kUsualBytes + summary.copied_bytes);
    summaries_.erase(summary_row, bucket.hash);
    destroy_summary(summary_row);
    return;
  }
  for (std::size_t i = 0; i < accumulators.size(); ++i) {
    accumulators[i]->remove(row.age.in_shard(), row.values()[spec_.statistics[i].column]);
  }
  if (summary.copied_bytes != 0) count_copies(summary);
}

void Store::count_copies(Summary& summary) {
  std::size_t bytes = 0;
  for (const auto& accumulator : summary.accumulators) bytes += accumulator->copied_bytes();
  bytes_.add(bytes - std::exchange(summary.copied_bytes, bytes));
}

void Store::destroy_summary(Row& summary) {
  if (Row* const group = summary.extension<Summary>().group) {
    groups_.erase(*group);
    group_rows_.destroy(*group);
  }
  summary_rows_.destroy<Summary>(summary);
}

Trail Store::summary_trail() const {
  return {&summaries_, &summary_rows_, [this](Row& summary, bool is_last, const Value* columns) {
            const Accumulators& accumulators = summary.extension<Summary>().accumulators;
            for (std::size_t i = 0; i < accumulators.size(); ++i) {
              if (!is_last) {
                prefetch_bytes(accumulators[i].get(), kCacheLineBytes);
              } else if (columns != nullptr) {
                accumulators[i]->prepare_for(columns[spec_.statistics[i].column]);
              }
            }
          }};
}

Value Store::statistic(const Bucket* bucket, std::uint32_t index, Context& context) {
  if (bucket != nullptr && bucket->marked != 0) {
    const Summary& summary = summaries_.newest(bucket->newest->values(), bucket->hash)->extension<Summary>();
    if (!summary.accumulators.empty()) return summary.accumulators[index]->result(context);
  }
  Accumulator& accumulator = *scratch_[index];
  accumulator.clear();
  if (bucket != nullptr) {
    bucket->oldest_first([&](const Row& row) {
      const bool usable = accumulator.add(row.age.in_shard(), row.values()[spec_.statistics[index].column]);
      // Only the newest, so that a bad member is not counted at each reading.
      if (!usable && &row == bucket->newest) context.note_error(Accumulator::kWrongType);
      return true;
    });
  }
  return accumulator.result(context);
}

}  // namespace weir

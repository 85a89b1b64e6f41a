#include "rete/timers.h"

#include <algorithm>
#include <tuple>

namespace weir {
namespace {

constexpr std::size_t kRowsFetchedTogether = 8;

bool is_later(const Row* left, const Row* right) { return left->time > right->time; }

}  // namespace

Timeline::Timeline(Timers& timers, Phase phase, RowPool& pool, Duration delay, const Index* index, Due due)
    : timers_(timers), pool_(pool), index_(index), due_(std::move(due)), delay_(delay), phase_(phase) {
  heap_index_ = timers.heap_.size();
  timers.heap_.push_back(this);
  timers.sift(*this);
}

Timeline::~Timeline() {
  if (pool_.is_self_contained()) return;
  for (Row* row : in_order_) pool_.destroy(*row);
  for (Row* row : out_of_order_) pool_.destroy(*row);
}

void Timeline::add_out_of_order(Row& row) {
  out_of_order_.push_back(&row);
  std::ranges::push_heap(out_of_order_, is_later);
}

void Timeline::schedule(Time time) {
  scheduled_at_ = time;
  timers_.sift(*this);
}

void Timeline::swap(Timeline& other) noexcept {
  std::swap(latest_, other.latest_);
  std::swap(in_order_, other.in_order_);
  std::swap(out_of_order_, other.out_of_order_);
  std::swap(cancelled_, other.cancelled_);
  const Time own = scheduled_at_;
  schedule(other.scheduled_at_);
  other.schedule(own);
}

void Timeline::cancel(Row& row) {
  pool_.retire(row);
  // Waits of a month that end in a second must not take a month's memory.
  constexpr std::size_t kWorthSweeping = 4096;
  ++cancelled_;
  if (cancelled_ < kWorthSweeping || cancelled_ * 4 < (in_order_.size() + out_of_order_.size()) * 3) return;
  const auto swept = [&](Row* candidate) {
    const bool retired = candidate->is_retired();
    if (retired) pool_.destroy(*candidate);
    return retired;
  };
  std::erase_if(in_order_, swept);
  std::erase_if(out_of_order_, swept);
  std::ranges::make_heap(out_of_order_, is_later);
  cancelled_ = 0;
}

Row* Timeline::first() const {
  Row* const next = in_order_.empty() ? nullptr : in_order_.front();
  if (out_of_order_.empty()) [[likely]]
    return next;
  return next != nullptr && !is_later(next, out_of_order_.front()) ? next : out_of_order_.front();
}

void Timeline::pop(const Row* row) {
  if (in_order_.empty() || in_order_.front() != row) [[unlikely]] {
    std::ranges::pop_heap(out_of_order_, is_later);
    out_of_order_.pop_back();
    return;
  }
  in_order_.pop_front();
  if (++popped_ % kRowsFetchedTogether == 0 && index_ != nullptr && pool_.is_large()) fetch_ahead();
}

/// Takes a group of rows one step along their trails, and each group before it a later step.
void Timeline::fetch_ahead() const {
  const bool has_more = also_.index != nullptr && !also_.index->empty();
  const std::size_t end = (has_more ? 2 + Trail::kSteps : 3) * kRowsFetchedTogether;
  if (in_order_.size() < end) return;
  prefetch(static_cast<const void*>(&in_order_[std::min(end + kRowsFetchedTogether, in_order_.size() - 1)]));
  auto next = in_order_.begin() + static_cast<std::ptrdiff_t>(end);
  for (std::size_t i = 0; i < kRowsFetchedTogether; ++i) pool_.prefetch(**--next);
  const auto with_nearer_group = [&](auto visit) {
    for (std::size_t i = 0; i < kRowsFetchedTogether; ++i) {
      const Row& row = **--next;
      if (!row.is_retired()) visit(index_->hash_of(row.values()), row);
    }
  };
  with_nearer_group([&](KeyHash hash, const Row& row) {
    index_->prefetch_bucket(hash);
    prefetch(row.older);
    prefetch(row.newer);
    if (has_more) also_.fetch<0>(hash, row.values());
  });
  if (!has_more) return;
  with_nearer_group([&](KeyHash hash, const Row& row) { also_.fetch<1>(hash, row.values()); });
  with_nearer_group([&](KeyHash hash, const Row& row) { also_.fetch<2>(hash, row.values()); });
  with_nearer_group([&](KeyHash hash, const Row& row) { also_.fetch<3>(hash, row.values()); });
}

inline void Timeline::finish(Row& row, const Due& due) {
  pop(&row);
  if (row.is_retired()) {
    --cancelled_;
  } else {
    due(row);
  }
  pool_.destroy(row);
}

bool Timeline::drop_first(const Due& drop) {
  while (Row* const row = first()) {
    const bool is_live = !row->is_retired();
    finish(*row, drop);
    if (is_live) return true;
  }
  return false;
}

Time Timeline::run(Time now) {
  while (Row* const row = first()) {
    if (!row->is_retired() && due_at(*row) > now) return due_at(*row);
    finish(*row, due_);
  }
  latest_ = kNoTime;
  return kNever;
}

bool Timers::precedes(const Timeline* left, const Timeline* right) {
  return std::tie(left->scheduled_at_, left->phase_) < std::tie(right->scheduled_at_, right->phase_);
}

void Timers::sift(Timeline& timeline) {
  std::size_t& index = timeline.heap_index_;
  const auto swap_with = [&](std::size_t other) {
    std::swap(heap_[index], heap_[other]);
    std::swap(heap_[index]->heap_index_, index);
  };
  while (index > 0 && precedes(&timeline, heap_[(index - 1) / 2])) swap_with((index - 1) / 2);
  for (std::size_t child = 2 * index + 1; child < heap_.size(); child = 2 * index + 1) {
    if (child + 1 < heap_.size() && precedes(heap_[child + 1], heap_[child])) ++child;
    if (!precedes(heap_[child], &timeline)) break;
    swap_with(child);
  }
  next_ = heap_.front()->scheduled_at_;
}

void Timers::shift(Duration distance) {
  const auto move = [&](Time& time) {
    if (time != kNever && time != kNoTime) time = after(time, distance);
  };
  for (Timeline* timeline : heap_) {
    for (Row* row : timeline->in_order_) move(row->time);
    for (Row* row : timeline->out_of_order_) move(row->time);
    move(timeline->latest_);
    move(timeline->scheduled_at_);
  }
  move(next_);
}

void Timers::run_next() {
  for (const Time now = next_; next_ == now;) {
    Timeline& timeline = *heap_.front();
    timeline.schedule(timeline.run(now));
  }
}

}  // namespace weir

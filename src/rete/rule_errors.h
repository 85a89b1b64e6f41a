#pragma once

#include <atomic>
#include <cstdint>

#include "core/counter.h"
#include "weir/statistics.h"

namespace weir {

/// One rule's errors on one worker. Any thread may report them.
class RuleErrors {
 public:
  /// `cause` is a literal.
  void add(std::uint64_t count, const char* cause) {
    count_.add(count);
    cause_.store(cause, std::memory_order_relaxed);
  }
  void report(RuleStatistics& statistics) const {
    statistics.errors += count_.get();
    if (count_.get() > 0) statistics.error_cause = cause_.load(std::memory_order_relaxed);
  }

 private:
  Counter count_;
  std::atomic<const char*> cause_{""};
};

}  // namespace weir

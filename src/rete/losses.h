#pragma once

#include <span>
#include <vector>

#include "core/value.h"

namespace weir {

/// The keys under which a store has lost facts to the memory limit, so that no `not` passes for want of them.
/// Its size is fixed: keys that share a cell are taken for each other, which errs toward silence.
class Losses {
 public:
  explicit Losses(std::uint32_t key_width) : key_width_(key_width) {}

  /// The fact would have been there until this time.
  void note(const Value* key, Time until) { note_cell(cell_of(key), until); }

  /// When the last of them would have gone.
  Time latest() const { return latest_; }
  bool covers(const Value* key, Time now) const { return now < latest_ && now < cells_[cell_of(key)]; }

  /// A list of cells and their times, by turns.
  Value saved(Time now, Arena& arena) const;
  void load(const Value& saved);

 private:
  /// The same in every process.
  std::size_t cell_of(const Value* key) const;
  void note_cell(std::size_t cell, Time until);

  std::uint32_t key_width_;
  std::vector<Time> cells_;
  Time latest_ = kNoTime;
};

}  // namespace weir

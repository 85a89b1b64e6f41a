#pragma once

#include <stdexcept>
#include <string>

#include "daemon/config.h"
#include "io/reloading.h"
#include "store/state_store.h"

namespace weir {

/// The tables cannot be used, and that was found before anything had changed.
class TablesRefused : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads each table's file into memory, so that what is checked is what is loaded. Throws TablesRefused.
void read_tables(Config& config);

/// Knows what each entity type was last filled with, and fills it again when that changes.
/// `load` and `add_entries` are for the thread that sends to the engine.
class Tables {
 public:
  /// `store` may be null.
  Tables(Engine& engine, StateStore* store);
  /// For an engine whose state is kept elsewhere, along with what `loaded` gave.
  Tables(Engine& engine, TableDigests loaded) : engine_(engine), log_(nullptr), loaded_(std::move(loaded)) {}

  const TableDigests& loaded() const { return loaded_; }

  /// Of a configuration that has been through `read_tables`, those that differ from what the engine has.
  TableDigests changes(const Config& config, const Rules& rules) const;
  /// Loads all tables into an engine of their own. Throws TablesRefused if they do not fit there, or if the
  /// changes would take this engine past its limit.
  void require_room(const Config& config, const Rules& rules, const TableDigests& changes) const;
  /// Returns once the engine has every row. State rules see it all, and what `first` does, as one change.
  /// Throws std::runtime_error if the engine refuses a row.
  void load(const Config& config, const TableDigests& changes, const std::function<void()>& first = {});
  void add_entries(LateEntries& entries) const;

 private:
  /// False if the engine refuses a row.
  [[nodiscard]] bool fill(const std::string& type, const Config& config);
  void note(const std::string& type, std::uint64_t digest);

  Engine& engine_;
  CommitLog* log_;
  TableDigests loaded_;
  bool is_trial_ = false;
};

}  // namespace weir

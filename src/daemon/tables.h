#pragma once

#include <map>
#include <string>

#include "daemon/config.h"
#include "store/state_store.h"

namespace weir {

/// Reads each table's file into memory, so that what is checked is what is loaded. Throws std::runtime_error.
void read_tables(Config& config);

/// Knows what each entity type was last filled with, and fills it again when that changes.
/// `load` and `add_entries` are for the thread that sends to the engine.
class Tables {
 public:
  /// By entity type, a hash of all that decides its rows; 0 for none.
  using Digests = std::map<std::string, std::uint64_t>;

  /// `store` may be null.
  Tables(Engine& engine, StateStore* store);
  /// For an engine whose state is kept elsewhere, along with what `loaded` gave.
  Tables(Engine& engine, Digests loaded) : engine_(engine), log_(nullptr), loaded_(std::move(loaded)) {}

  const Digests& loaded() const { return loaded_; }

  /// Of a configuration that has been through `read_tables`, those that differ from what the engine has.
  Digests changes(const Config& config, const Rules& rules) const;
  /// Returns once the engine has every row. Throws std::runtime_error if they do not fit.
  void load(const Config& config, const Digests& changes);
  void add_entries(std::string& entries) const;

 private:
  void fill(const std::string& type, const Config& config);
  void note(const std::string& type, std::uint64_t digest);

  Engine& engine_;
  CommitLog* log_;
  Digests loaded_;
};

}  // namespace weir

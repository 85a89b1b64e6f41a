#pragma once

#include <stdexcept>

// What stops an engine that reads EngineOptions::Input::sorted_files.

namespace weir {

/// An object was older than one before it.
class OutOfOrder : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The rules needed more than EngineOptions::memory_bytes.
class OutOfMemory : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace weir

#pragma once

#include <cstdint>
#include <string>

#include "weir/time.h"

namespace weir {

struct SinkBatch {
  std::string lines;
  std::uint64_t records = 0;
  Time read_at = 0;
};

}  // namespace weir

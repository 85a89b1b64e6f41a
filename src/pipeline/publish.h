#pragma once

#include "pipeline/chunk.h"

namespace weir {

/// Hands a finished round's rejects, records and runaways to the output, and gives each record its id.
void publish(const Round& round, const Network& network, Output& output);

}  // namespace weir

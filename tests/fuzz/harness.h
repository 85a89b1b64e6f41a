#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "weir/diagnostic.h"

namespace weir {

/// Each fuzzer defines this. While it runs, weir reads no file from disk: kInputPath holds the input, and
/// every other path a short list.
void fuzz(std::string_view input);

inline constexpr std::string_view kInputPath = "input.yaml";

/// Ends the process, as a finding, if the promise is not kept.
void require(bool kept, std::string_view promise);
void require_same(std::string_view left, std::string_view right, std::string_view promise);

/// A refusal must name an error.
void require_cause(const LoadError& error);

}  // namespace weir

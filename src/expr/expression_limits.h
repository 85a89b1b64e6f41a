#pragma once

#include <cstddef>

namespace weir {

inline constexpr std::size_t kMebibyte = std::size_t{1} << 20;

inline constexpr std::size_t kMaxExpressionBytes = 4 * kMebibyte;
/// Levels of brackets, calls and operators. A chain of `&&` or of `||` is one level.
inline constexpr std::size_t kMaxExpressionDepth = 500;
/// Of text that an expression builds.
inline constexpr std::size_t kMaxBuiltTextBytes = 64 * kMebibyte;
/// Of a list or map that an expression builds: 16 bytes for each value at any depth, and its long text.
inline constexpr std::size_t kMaxBuiltCollectionBytes = 256 * kMebibyte;
/// The elements that a macro and those inside it visit.
inline constexpr std::size_t kMaxMacroSteps = 10'000'000;
/// The working memory of a macro and those inside it.
inline constexpr std::size_t kMaxMacroBytes = 512 * kMebibyte;

}  // namespace weir

#pragma once

#include <string_view>
#include <vector>

#include "core/byte_mask.h"
#include "core/value.h"

// The second arguments of `startsWith`, `endsWith` and `contains`. Each is built from one text or a list of
// them, which must outlive it, and is searched in time that grows with the logarithm of their number.

namespace weir {

using Literals = std::vector<std::string_view>;

/// Throws std::invalid_argument if one is not text.
Literals literals_of(const Value& patterns);

/// Texts that may stand at the start of another, or at its end.
template <bool kAtEnd>
class AffixSet {
 public:
  explicit AffixSet(const Value& patterns) : AffixSet(literals_of(patterns)) {}
  explicit AffixSet(Literals affixes);

  static bool has_affix(std::string_view text, std::string_view affix) {
    return kAtEnd ? text.ends_with(affix) : text.starts_with(affix);
  }
  bool matches(std::string_view text) const {
    return affixes_.size() == 1 ? has_affix(text, affixes_[0]) : search(text);
  }

 private:
  bool search(std::string_view text) const;

  Literals affixes_;  ///< Sorted from the end that counts. None is an affix of another.
};
using PrefixSet = AffixSet<false>;
using SuffixSet = AffixSet<true>;

class SubstringSet {
 public:
  explicit SubstringSet(const Value& patterns) : SubstringSet(literals_of(patterns)) {}
  explicit SubstringSet(const Literals& parts);

  bool matches(std::string_view text) const;

 private:
  std::size_t filter_bit(std::uint64_t window) const;

  Literals few_;  ///< Those that are searched for one by one.
  PrefixSet many_{Literals()};
  /// A bit for the first `width_` bytes of each of `many_`, which rules out most places in a text.
  std::vector<bool> filter_;
  std::size_t width_ = 0;
};

}  // namespace weir

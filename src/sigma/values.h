#pragma once

#include <span>
#include <string>
#include <vector>

#include "rules/definitions.h"
#include "sigma/modifiers.h"

// What one written value stands for, after the modifiers that transform it. All of this throws SigmaFault.

namespace weir {

/// Text in which these bytes, which UTF-8 never has, stand for wildcards.
using SigmaPattern = std::string;
inline constexpr char kAnyRun = '\xfd';
inline constexpr char kAnyCharacter = '\xfe';
inline constexpr char kAnyDash = '\xff';
inline constexpr std::string_view kSigmaWildcards = "\xfd\xfe\xff";
inline constexpr std::array<std::string_view, 5> kWindowsDashes{"-", "/", "\u2013", "\u2014", "\u2015"};

inline constexpr std::size_t kMaxSigmaVariants = 1'000'000;
inline constexpr std::size_t kMaxSigmaVariantBytes = std::size_t{256} << 20;

/// The patterns of which a text must fit one.
std::vector<SigmaPattern> sigma_patterns(const SigmaKey& key, const YamlNode& value,
                                         std::span<const NamedDefinition> vars);
/// The texts of a value that has no wildcards, such as a network: several if it has placeholders.
std::vector<std::string> sigma_texts(const SigmaKey& key, const YamlNode& value,
                                     std::span<const NamedDefinition> vars);

}  // namespace weir

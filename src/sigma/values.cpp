#include "sigma/values.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/json.h"
#include "core/unicode.h"
#include "sigma/fault.h"

namespace weir {
namespace {

using Variants = std::vector<std::string>;
using PieceReader = std::string (*)(std::string_view);

std::string verbatim(std::string_view text) { return std::string(text); }

SigmaPattern read_wildcards(std::string_view text) {
  SigmaPattern pattern;
  pattern.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    if (text[i] == '\\' && (next == '*' || next == '?' || next == '\\')) {
      pattern += text[++i];
    } else if (text[i] == '*') {
      pattern += kAnyRun;
    } else {
      pattern += text[i] == '?' ? kAnyCharacter : text[i];
    }
  }
  return pattern;
}

std::size_t total_size(const Variants& variants) {
  std::size_t bytes = 0;
  for (const std::string& variant : variants) bytes += variant.size();
  return bytes;
}

void check_variant_limits(std::size_t count, std::size_t bytes, const YamlNode& value) {
  if (count <= kMaxSigmaVariants && bytes <= kMaxSigmaVariantBytes) return;
  throw SigmaFault(value.position, fmt::format("this value stands for more than {} texts or {} MiB",
                                               kMaxSigmaVariants, kMaxSigmaVariantBytes >> 20));
}

/// Each start with each end.
Variants product(const Variants& starts, const Variants& ends, const YamlNode& value) {
  check_variant_limits(starts.size() * ends.size(),
                       total_size(starts) * ends.size() + total_size(ends) * starts.size(), value);
  Variants all;
  all.reserve(starts.size() * ends.size());
  for (const std::string& start : starts) {
    for (const std::string& end : ends) all.push_back(start + end);
  }
  return all;
}

Variants placeholder_values(std::string_view name, const YamlNode& value,
                            std::span<const NamedDefinition> vars, PieceReader read) {
  const auto var =
      std::ranges::find_if(vars, [&](const NamedDefinition& one) { return one.name.value == name; });
  if (var == vars.end() || !var->expr.parsed) {
    throw MissingPlaceholder(
        value.position,
        fmt::format("the placeholder %{0}% has no value; add `vars: {{{0}: [...]}}` to a rule file", name));
  }
  Variants values;
  for (const Value& item : one_or_many(var->expr.parsed->value())) {
    if (item.is_null() || item.is_list() || is_object(item))
      throw SigmaFault(var->name.position, "a placeholder's var must be text, a number, or a list of those");
    std::string text;
    write_plain(item, text);
    values.push_back(read(text));
  }
  return values;
}

Variants with_placeholders(const SigmaKey& key, const YamlNode& value, std::span<const NamedDefinition> vars,
                           PieceReader read) {
  const std::string_view text = value.text;
  if (!key.expand) return {read(text)};
  Variants variants{""};
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::size_t close = text[i] == '%' ? text.find('%', i + 1) : std::string_view::npos;
    if (text.substr(i).starts_with("\\%")) {
      plain += text[++i];
    } else if (text.substr(i).starts_with("\\\\")) {
      plain += text.substr(i++, 2);
    } else if (close == std::string_view::npos || close == i + 1) {
      plain += text[i];
    } else {
      variants = product(variants, {read(std::exchange(plain, {}))}, value);
      variants =
          product(variants, placeholder_values(text.substr(i + 1, close - i - 1), value, vars, read), value);
      i = close;
    }
  }
  return product(variants, {read(plain)}, value);
}

/// Marks the dashes that do not carry on a word: the first in `-no-logo`, and not the second.
SigmaPattern mark_dashes(std::string_view pattern) {
  const auto is_word = [](char byte) {
    return absl::ascii_isalnum(static_cast<unsigned char>(byte)) || byte == '_';
  };
  SigmaPattern marked;
  while (!pattern.empty()) {
    const auto* const dash =
        std::ranges::find_if(kWindowsDashes, [&](std::string_view one) { return pattern.starts_with(one); });
    const bool starts_flag = dash != kWindowsDashes.end() && (marked.empty() || !is_word(marked.back()));
    marked += starts_flag ? kAnyDash : pattern.front();
    pattern.remove_prefix(starts_flag ? dash->size() : 1);
  }
  return marked;
}

/// Plain texts are found by an index, so a few dashes are spelled out. An encoding needs them all to be.
Variants with_dashes(const SigmaPattern& pattern, bool is_encoded, const YamlNode& value) {
  constexpr int kMostSpelledOut = 2;
  const SigmaPattern marked = mark_dashes(pattern);
  if (!is_encoded && std::ranges::count(marked, kAnyDash) > kMostSpelledOut) return {marked};
  Variants variants{""};
  std::size_t start = 0;
  for (std::size_t at = 0; (at = marked.find(kAnyDash, start)) != std::string::npos; start = at + 1) {
    variants = product(variants, {marked.substr(start, at - start)}, value);
    variants = product(variants, {kWindowsDashes.begin(), kWindowsDashes.end()}, value);
  }
  return product(variants, {marked.substr(start)}, value);
}

/// Wildcards stay as they are.
std::string to_utf16(std::string_view text, SigmaKey::Unit unit) {
  std::string bytes;
  const auto add = [&](char32_t code) {
    const auto high = static_cast<char>(code >> 8);
    const auto low = static_cast<char>(code & 0xff);
    bytes += unit == SigmaKey::Unit::utf16be ? std::string{high, low} : std::string{low, high};
  };
  if (unit == SigmaKey::Unit::utf16) add(0xfeff);
  while (!text.empty()) {
    const Character character = first_character(text);
    if (!character.valid) {
      bytes += text.front();
    } else if (character.code < 0x10000) {
      add(character.code);
    } else {
      add(0xd800 + ((character.code - 0x10000) >> 10));
      add(0xdc00 + (character.code & 0x3ff));
    }
    text.remove_prefix(character.bytes);
  }
  return bytes;
}

/// For each of the three alignments, the characters that depend on `bytes` alone.
Variants base64_at_any_offset(const std::string& bytes) {
  Variants variants;
  for (std::size_t shift = 0; shift < 3; ++shift) {
    const std::size_t first = (shift * 8 + 5) / 6;
    const std::size_t end = (shift + bytes.size()) * 8 / 6;
    variants.push_back(
        absl::Base64Escape(std::string(shift, ' ') + bytes).substr(first, std::max(first, end) - first));
  }
  return variants;
}

Variants encoded(const SigmaKey& key, const SigmaPattern& pattern, const YamlNode& value) {
  const std::string bytes = key.unit == SigmaKey::Unit::utf8 ? pattern : to_utf16(pattern, key.unit);
  if (key.base64 == SigmaKey::Base64::none) {
    const auto is_wide = [](char byte) {
      return (byte & 0x80) != 0 && byte != kAnyRun && byte != kAnyCharacter;
    };
    if (key.unit == SigmaKey::Unit::utf16 || std::ranges::any_of(pattern, is_wide))
      throw SigmaFault(value.position,
                       "JSON text cannot hold these UTF-16 bytes; add `base64` or `base64offset`");
    return {bytes};
  }
  if (pattern.find_first_of(kSigmaWildcards) != std::string::npos)
    throw SigmaFault(value.position, R"(Base64 cannot encode a wildcard; write a plain one as \* or \?)");
  if (key.base64 == SigmaKey::Base64::whole) return {absl::Base64Escape(bytes)};
  if (bytes.size() < 2)
    throw SigmaFault(value.position, "`base64offset` needs a value of at least two bytes");
  return base64_at_any_offset(bytes);
}

template <class Transform>
Variants transform_each(const Variants& variants, const YamlNode& value, const Transform& transform) {
  Variants all;
  std::size_t bytes = 0;
  for (const std::string& variant : variants) {
    Variants more = transform(variant);
    bytes += total_size(more);
    check_variant_limits(all.size() + more.size(), bytes, value);
    all.append_range(std::views::as_rvalue(more));
  }
  return all;
}

}  // namespace

std::vector<SigmaPattern> sigma_patterns(const SigmaKey& key, const YamlNode& value,
                                         std::span<const NamedDefinition> vars) {
  const bool is_encoded = key.unit != SigmaKey::Unit::utf8 || key.base64 != SigmaKey::Base64::none;
  Variants patterns = with_placeholders(key, value, vars, read_wildcards);
  if (key.windash)
    patterns =
        transform_each(patterns, value, [&](const auto& one) { return with_dashes(one, is_encoded, value); });
  if (is_encoded)
    patterns = transform_each(patterns, value, [&](const auto& one) { return encoded(key, one, value); });
  for (SigmaPattern& pattern : patterns) {
    if (key.open_start) pattern.insert(pattern.begin(), kAnyRun);
    if (key.open_end) pattern += kAnyRun;
  }
  return patterns;
}

std::vector<std::string> sigma_texts(const SigmaKey& key, const YamlNode& value,
                                     std::span<const NamedDefinition> vars) {
  return with_placeholders(key, value, vars, verbatim);
}

}  // namespace weir

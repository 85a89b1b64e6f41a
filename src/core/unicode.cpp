#include "core/unicode.h"

#include <utf8proc.h>

#include <algorithm>

#include "core/byte_mask.h"
#include "core/wide_vectors.h"

namespace weir {
namespace {

constexpr std::uint64_t kEachByte = 0x0101010101010101;
constexpr std::uint64_t kHighBits = 0x80 * kEachByte;

bool is_ascii(std::string_view text) {
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < text.size(); at += 8) bits |= bytes_at(text, at);
  return (bits & kHighBits) == 0;
}

std::size_t encode(char32_t code, char* out) {
  return utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), reinterpret_cast<utf8proc_uint8_t*>(out));
}

/// Flips the case of the 26 letters from `first_letter` on, in eight bytes of ASCII.
std::uint64_t flip_letters(std::uint64_t word, std::uint64_t first_letter) {
  const std::uint64_t from_first = word + (0x80 - first_letter) * kEachByte;
  const std::uint64_t past_last = from_first - 26 * kEachByte;
  return word ^ (from_first & ~past_last & kHighBits) >> 2;
}

utf8proc_int32_t fold_character(utf8proc_int32_t code) { return utf8proc_tolower(utf8proc_toupper(code)); }

/// As `fold_ascii_letters_wide`.
std::string_view fold_ascii_letters(std::string_view text, char* out) {
  using Bytes [[gnu::vector_size(16)]] = std::uint8_t;
  using Words = std::array<std::uint64_t, 2>;
  std::size_t first = text.size();
  std::size_t end = text.size();
  const auto fold = [&](Bytes bytes, std::size_t at) {
    const Bytes folded = bytes - 'A' < 26 ? bytes | ('a' - 'A') : bytes;
    std::memcpy(out + at, &folded, sizeof folded);
    if (const auto words = std::bit_cast<Words>(bytes); ((words[0] | words[1]) & kHighBits) != 0)
        [[unlikely]] {
      first = std::min(first, at);
      end = at + sizeof bytes;
    }
  };
  const auto fold_from = [&](std::size_t at) {
    Bytes bytes;
    std::memcpy(&bytes, &text[at], sizeof bytes);
    fold(bytes, at);
  };
  if (text.size() < sizeof(Bytes)) {
    fold(std::bit_cast<Bytes>(Words{bytes_at(text, 0), text.size() > 8 ? bytes_at(text, 8) : 0}), 0);
  } else {
    const std::size_t last = text.size() - sizeof(Bytes);
    for (std::size_t at = 0; at < last; at += sizeof(Bytes)) fold_from(at);
    fold_from(last);
  }
  return text.substr(first, end - first);
}

/// Folds the characters beyond ASCII in a copy of the text. Fails if one changes its size.
bool fold_beyond_ascii(std::string_view text, char* out) {
  for (std::size_t at = 0; at < text.size();) {
    const std::uint64_t others = bytes_at(text, at) & kHighBits;
    at += std::countr_zero(others) / 8;
    if (others == 0) continue;
    const Character character = first_character(text.substr(at));
    if (character.valid) {
      std::array<char, 4> folded{};
      if (encode(fold_character(static_cast<utf8proc_int32_t>(character.code)), folded.data()) !=
          character.bytes)
        return false;
      for (std::size_t i = 0; i < character.bytes; ++i) out[at + i] = folded[i];
    }
    at += character.bytes;
  }
  return true;
}

std::string_view change_ascii_case(std::string_view text, std::uint64_t first_letter, Arena& arena) {
  auto* const words = arena.allocate<std::uint64_t>((text.size() + 7) / 8);
  for (std::size_t at = 0; at < text.size(); at += 8)
    words[at / 8] = flip_letters(bytes_at(text, at), first_letter);
  return {reinterpret_cast<const char*>(words), text.size()};
}

std::string_view change_case(std::string_view text, utf8proc_int32_t (*change)(utf8proc_int32_t),
                             Arena& arena) {
  // At worst a character of two bytes becomes one of three.
  char* const start = arena.allocate<char>(text.size() + text.size() / 2);
  char* out = start;
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.valid) {
      out += encode(change(static_cast<utf8proc_int32_t>(character.code)), out);
    } else {
      *out++ = text[0];
    }
    text.remove_prefix(character.bytes);
  }
  return {start, out};
}

bool is_space(char32_t code) {
  if (code <= 0x85) return code == ' ' || (code >= '\t' && code <= '\r') || code == 0x85;
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
}

}  // namespace

Character first_character(std::string_view text) {
  if (const auto byte = static_cast<unsigned char>(text[0]); byte < 0x80) return {byte, 1, true};
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t bytes =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  return bytes > 0 ? Character{static_cast<char32_t>(code), static_cast<std::size_t>(bytes), true}
                   : Character{};
}

void append_character(char32_t code, std::string& out) {
  std::array<char, 4> bytes{};
  out.append(bytes.data(), encode(code, bytes.data()));
}

std::size_t count_characters(std::string_view text) {
  if (is_ascii(text)) return text.size();
  std::size_t count = 0;
  for (; !text.empty(); ++count) text.remove_prefix(first_character(text).bytes);
  return count;
}

std::size_t skip_characters(std::string_view text, std::size_t count) {
  if (const std::string_view head = text.substr(0, count); is_ascii(head)) return head.size();
  std::size_t at = 0;
  for (; count > 0 && at < text.size(); --count) at += first_character(text.substr(at)).bytes;
  return at;
}

std::string_view to_lower(std::string_view text, Arena& arena) {
  return is_ascii(text) ? change_ascii_case(text, 'A', arena) : change_case(text, utf8proc_tolower, arena);
}

std::string_view to_upper(std::string_view text, Arena& arena) {
  return is_ascii(text) ? change_ascii_case(text, 'a', arena) : change_case(text, utf8proc_toupper, arena);
}

std::string_view fold_case(std::string_view text, Arena& arena) {
  constexpr std::size_t kSlack = 64;
  char* const out = arena.allocate<char>(text.size() + kSlack);
  const std::string_view rest =
      fits_wide_vectors(text.size()) ? fold_ascii_letters_wide(text, out) : fold_ascii_letters(text, out);
  if (rest.empty() || fold_beyond_ascii(rest, out + (rest.data() - text.data()))) return {out, text.size()};
  const std::string_view resized = change_case(text, fold_character, arena);
  if (resized.size() >= kSlack) return resized;
  return {out, resized.copy(out, resized.size())};
}

std::string_view trim_space(std::string_view text) {
  while (!text.empty() && is_space(first_character(text).code))
    text.remove_prefix(first_character(text).bytes);
  while (!text.empty()) {
    std::size_t start = text.size() - 1;
    while (start > 0 && (text[start] & 0xc0) == 0x80) --start;
    const Character last = first_character(text.substr(start));
    if (!is_space(last.code) || start + last.bytes != text.size()) break;
    text.remove_suffix(last.bytes);
  }
  return text;
}

}  // namespace weir

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/json.h"
#include "core/time_text.h"
#include "core/unicode.h"

namespace weir {
namespace {

using Kind = Value::Kind;

constexpr auto kNeedsNoCare = [] {
  std::array<bool, 256> table{};
  for (int byte = ' '; byte < 0x80; ++byte) table[byte] = byte != '"' && byte != '\\';
  return table;
}();

template <class... Arguments>
void write_chars(std::string& out, Arguments... arguments) {
  std::array<char, 32> digits;
  const char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), arguments...).ptr;
  out.append(digits.data(), end - digits.data());
}

void write_real(double real, std::string& out) {
  const double size = std::abs(real);
  if (size == 0) {
    out += '0';
  } else {
    write_chars(out, real,
                size >= 1e-6 && size < 1e16 ? std::chars_format::fixed : std::chars_format::scientific);
  }
}

void write_escape(char c, std::string& out) {
  constexpr std::string_view kEscaped = "\"\\\n\r\t\b\f";
  constexpr std::string_view kLetters = "\"\\nrtbf";
  constexpr std::string_view kHex = "0123456789abcdef";
  if (const std::size_t found = kEscaped.find(c); found != std::string_view::npos) {
    out += {'\\', kLetters[found]};
  } else {
    out += {'\\', 'u', '0', '0', kHex[c >> 4], kHex[c & 0xf]};
  }
}

template <class Items, class Write>
void write_between(char open, char close, const Items& items, std::string& out, const Write& write) {
  out += open;
  for (const auto& item : items) {
    if (&item != items.data()) out += ',';
    write(item);
  }
  out += close;
}

}  // namespace

void write_json_text(std::string_view text, std::string& out) {
  out += '"';
  std::size_t written = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (kNeedsNoCare[static_cast<unsigned char>(text[at])]) [[likely]]
      continue;
    const Character character = first_character(text.substr(at));
    if (character.bytes > 1) {
      at += character.bytes - 1;
      continue;
    }
    out += text.substr(written, at - written);
    written = at + 1;
    if (character.valid) {
      write_escape(text[at], out);
    } else {
      append_character(kReplacementCharacter, out);
    }
  }
  out += text.substr(written);
  out += '"';
}

void write_json(const Value& value, std::string& out) {
  switch (value.kind()) {
    case Kind::null:
      out += "null";
      return;
    case Kind::boolean:
      out += value.is_true() ? "true" : "false";
      return;
    case Kind::integer:
      return write_chars(out, value.integer());
    case Kind::large:
      return write_chars(out, value.large());
    case Kind::real:
      return write_real(value.real(), out);
    case Kind::time:
      out += '"';
      write_time(value.integer(), out);
      out += '"';
      return;
    case Kind::duration:
      return write_seconds(value.integer(), out);
    case Kind::short_text:
    case Kind::long_text:
      return write_json_text(value.text(), out);
    case Kind::list:
      return write_between('[', ']', value.list(), out, [&](const Value& item) { write_json(item, out); });
    case Kind::map:
      return write_between('{', '}', value.map(), out, [&](const Member& member) {
        write_json_text(member.key.text(), out);
        out += ':';
        write_json(member.value, out);
      });
    case Kind::json: {
      const auto start = static_cast<std::ptrdiff_t>(out.size());
      out += value.text();
      // In valid JSON a CR is only space, and some readers would end the line at it.
      if (value.text().contains('\r')) std::replace(out.begin() + start, out.end(), '\r', ' ');
      return;
    }
  }
}

void write_plain(const Value& value, std::string& out) {
  if (value.is_text()) {
    out += value.text();
  } else if (value.kind() == Kind::time) {
    write_time(value.integer(), out);
  } else {
    write_json(value, out);
  }
}

Value to_text(const Value& value, Arena& arena) {
  if (value.is_text()) return value;
  thread_local std::string text;
  text.clear();
  write_plain(value, text);
  return copy(Value::of_text(text), arena);
}

}  // namespace weir

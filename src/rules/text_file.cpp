#include "rules/text_file.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <string_view>
#include <system_error>

#include "core/unicode.h"

namespace weir {
namespace {

/// The offset of the first control character or byte that is not UTF-8, or else the size.
std::size_t end_of_text(std::string_view text) {
  std::size_t offset = 0;
  while (offset < text.size()) {
    const auto [code, bytes, valid] = first_character(text.substr(offset));
    if (!valid || (code < ' ' && code != '\n' && code != '\t')) break;
    offset += bytes;
  }
  return offset;
}

bool looks_like_utf16(std::string_view bytes) {
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") ||
         (bytes.size() >= 4 && ((bytes[0] == 0 && bytes[2] == 0) || (bytes[1] == 0 && bytes[3] == 0)));
}

}  // namespace

std::string read_whole_file(const std::filesystem::path& path, std::size_t max_bytes) {
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw UnreadableFile(std::generic_category().message(errno));
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    if (bytes.size() + size > max_bytes) {
      throw UnreadableFile(fmt::format("it is larger than the limit of {} MiB", max_bytes >> 20));
    }
    bytes.append(block.data(), size);
  }
  if (std::ferror(file.get()) != 0) throw UnreadableFile(std::generic_category().message(errno));
  return bytes;
}

std::optional<std::string> normalize_text(std::string bytes, const std::string& name,
                                          Diagnostics& diagnostics) {
  if (looks_like_utf16(bytes)) {
    diagnostics.file_error(name, "the file is UTF-16 or UTF-32; save it as UTF-8");
    return std::nullopt;
  }
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  absl::StrReplaceAll({{"\r\n", "\n"}, {"\r", "\n"}}, &bytes);
  const std::size_t end = end_of_text(bytes);
  if (end == bytes.size()) return bytes;

  const auto byte = static_cast<unsigned char>(bytes[end]);
  const SourceText good_part(name, bytes.substr(0, end));
  diagnostics.error({&good_part, end},
                    byte < ' ' ? fmt::format("a {} byte (0x{:02x}) is not text; remove it",
                                             byte == 0 ? "NUL" : "control", byte)
                               : fmt::format("the byte 0x{:02x} is not UTF-8; save the file as UTF-8", byte));
  return std::nullopt;
}

}  // namespace weir

#include "io/settings.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace weir {
namespace {

struct SizeUnit {
  std::string_view name;
  std::uint64_t bytes;
};
constexpr std::array<SizeUnit, 9> kSizeUnits{{{"", 1},
                                              {"B", 1},
                                              {"kB", 1000},
                                              {"KB", 1000},
                                              {"MB", 1000'000},
                                              {"GB", 1000'000'000},
                                              {"KiB", 1U << 10},
                                              {"MiB", 1U << 20},
                                              {"GiB", 1U << 30}}};

std::optional<std::uint64_t> parse_size(std::string_view text) {
  std::uint64_t size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  text.remove_prefix(end - text.data());
  if (text.starts_with(' ')) text.remove_prefix(1);
  const auto* unit = std::ranges::find(kSizeUnits, text, &SizeUnit::name);
  if (error != std::errc() || unit == kSizeUnits.end() || __builtin_mul_overflow(size, unit->bytes, &size)) {
    return std::nullopt;
  }
  return size;
}

}  // namespace

Settings::Settings(const YamlNode& node, std::string_view what, SettingsContext& context,
                   const std::vector<std::string_view>& keys)
    : YamlMap(node, what, keys, context.diagnostics), context_(context) {}

void Settings::refuse(std::string_view key, std::string message) const {
  diagnostics().error(find(key)->position, std::move(message));
}

std::optional<std::size_t> Settings::choice(std::string_view key,
                                            std::span<const std::string_view> choices) const {
  const YamlNode* value = find(key);
  if (value == nullptr) return std::nullopt;
  return read_choice(*value, fmt::format("'{}'", key), choices, diagnostics());
}

bool Settings::is(std::string_view key, std::string_view word) const {
  const YamlNode* value = find(key);
  return value != nullptr && value->text == word;
}

std::optional<std::uint64_t> Settings::bytes(std::string_view key, std::uint64_t least,
                                             std::uint64_t most) const {
  const std::optional<std::string> written = text(key);
  if (!written) return std::nullopt;
  const std::optional<std::uint64_t> size = parse_size(*written);
  if (size && *size >= least && *size <= most) return size;
  refuse(key, fmt::format("'{}' must be a size such as 64KiB, from {} to {} bytes", key, least, most));
  return std::nullopt;
}

std::optional<Duration> Settings::timeout(std::string_view key) const {
  const std::optional<Duration> value = duration(key);
  if (value != 0) return value;
  refuse(key, fmt::format("'{}' must be above 0", key));
  return std::nullopt;
}

std::optional<std::filesystem::path> Settings::input_path(std::string_view key) const {
  const std::optional<std::string> written = text(key);
  if (!written) return std::nullopt;
  std::filesystem::path path = context_.folder / *written;
  std::error_code error;
  if (::access(path.c_str(), R_OK) != 0) {
    error.assign(errno, std::generic_category());
  } else if (std::filesystem::is_regular_file(path, error)) {
    return path;
  }
  refuse(key,
         fmt::format("'{}' cannot be read: {}", key, error ? error.message() : "it is not a regular file"));
  return std::nullopt;
}

std::optional<std::filesystem::path> Settings::output_path(std::string_view key) const {
  namespace fs = std::filesystem;
  const std::optional<std::string> written = text(key);
  if (!written) return std::nullopt;
  fs::path path = context_.folder / *written;
  std::error_code ignored;  // What cannot be looked at now is reported when it is opened.
  const fs::path real = fs::weakly_canonical(fs::absolute(path, ignored), ignored);

  std::string_view problem;
  if (!path.has_filename() || fs::is_directory(path, ignored)) {
    problem = "must name a file, not a folder";
  } else if (fs::status(real.parent_path(), ignored).type() == fs::file_type::not_found && !real.empty()) {
    problem = "is in a folder that does not exist";
  } else if (!real.empty() && !fs::is_character_file(real, ignored) &&
             std::ranges::contains(context_.outputs, real)) {
    problem = "names a file that another setting writes";
  } else {
    context_.outputs.push_back(real);
    return path;
  }
  refuse(key, fmt::format("'{}' {}", key, problem));
  return std::nullopt;
}

}  // namespace weir

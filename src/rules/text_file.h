#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>

#include "rules/diagnostics.h"

namespace weir {

/// `what()` is the cause alone, such as "No such file or directory".
class UnreadableFile : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// All the bytes of a file or pipe. Throws UnreadableFile, also if there are more than `max_bytes`.
std::string read_whole_file(const std::filesystem::path& path, std::size_t max_bytes);

/// The bytes as UTF-8 with no BOM and LF line ends. Reports any other encoding and control characters, in the
/// file called `name`, and then gives nothing.
std::optional<std::string> normalize_text(std::string bytes, const std::string& name,
                                          Diagnostics& diagnostics);

}  // namespace weir

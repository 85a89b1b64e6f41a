#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "sources/file_lines.h"

namespace weir {

class CsvError : public std::runtime_error {
 public:
  CsvError(std::uint64_t line, const std::string& message) : std::runtime_error(message), line_(line) {}
  std::uint64_t line() const { return line_; }

 private:
  std::uint64_t line_;
};

/// Told the names of the columns, before any row is read.
using HeaderListener = std::function<void(const std::vector<std::string>&)>;

/// The rows of a CSV file as JSON lines. The first row names the columns. Every cell becomes text, and an
/// empty one is left out. `bytes` are as `decode_bytes` gives them. The reader throws CsvError.
Engine::Reader read_csv_as_json_lines(Engine::Reader bytes, OriginListener listener,
                                      const HeaderListener& on_header);

}  // namespace weir

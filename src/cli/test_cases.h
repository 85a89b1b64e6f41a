#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/value.h"

namespace weir {

/// One entry of a rule file's `tests`.
struct TestCase {
  std::string name;
  std::string position;              ///< file:line
  std::string input;                 ///< JSON lines, unless there is an `input_file`.
  std::filesystem::path input_file;  ///< Already relative to the rule file.
  Duration advance = 0;
  std::vector<OwnedValue> expected;  ///< Maps.
};

/// The tests of one rule file. Throws LoadError with every error in them, or in the file's YAML.
std::vector<TestCase> read_test_cases(const std::filesystem::path& path);

}  // namespace weir

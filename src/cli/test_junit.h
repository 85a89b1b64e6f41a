#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace weir {

struct TestOutcome {
  std::string name;
  std::vector<std::string> failure;  ///< Lines for people; none if it passed.
  double seconds = 0;
};

struct TestFileOutcome {
  std::string file;
  std::vector<TestOutcome> tests;
};

/// Writes JUnit XML, with one suite for each file.
void write_junit(const std::vector<TestFileOutcome>& files, const std::filesystem::path& path);

}  // namespace weir

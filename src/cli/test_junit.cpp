#include "cli/test_junit.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "cli/wording.h"

namespace weir {
namespace {

std::string xml_text(const std::string& text) {
  return absl::StrReplaceAll(printable(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

}  // namespace

void write_junit(const std::vector<TestFileOutcome>& files, const std::filesystem::path& path) {
  std::ofstream out(path);
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
  for (const auto& [file, tests] : files) {
    const auto failures =
        std::ranges::count_if(tests, [](const TestOutcome& test) { return !test.failure.empty(); });
    out << fmt::format(R"(  <testsuite name="{}" tests="{}" failures="{}" errors="0">)", xml_text(file),
                       tests.size(), failures)
        << '\n';
    for (const TestOutcome& test : tests) {
      out << fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}">)", xml_text(file),
                         xml_text(test.name), test.seconds);
      if (!test.failure.empty()) {
        out << fmt::format(R"(<failure message="{}">)", xml_text(test.failure.front()));
        for (const std::string& line : test.failure) out << xml_text(line) << '\n';
        out << "</failure>";
      }
      out << "</testcase>\n";
    }
    out << "  </testsuite>\n";
  }
  out << "</testsuites>\n";
  out.close();
  if (!out) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

}  // namespace weir

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <tuple>

#include "cli/commands.h"
#include "cli/test_cases.h"
#include "cli/wording.h"
#include "compiler/checked_rules.h"
#include "daemon/config.h"
#include "rules/loader.h"
#include "rules/text_file.h"
#include "weir/rules.h"

namespace weir {
namespace {

/// Saves parsing thousands of Sigma files a second time.
bool may_have_tests(const std::filesystem::path& file) {
  try {
    std::string text = read_whole_file(file, YamlFile::kMaxBytes);
    std::erase(text, '\0');  // As UTF-16 has.
    return text.contains("tests");
  } catch (const UnreadableFile&) {
    return false;
  }
}

/// Gives what the rule set holds, in words. Throws LoadError with the errors of its rules and of its tests.
std::string check_rule_set(const CheckOptions& options, std::vector<Diagnostic>& warnings) {
  std::vector<Diagnostic> errors;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const LoadError& error) {
      errors.append_range(error.diagnostics());
    }
  };
  std::string content;
  attempt([&] {
    const Rules rules = Rules::load({options.path}, {}, options.sigma_mapping);
    warnings = rules.warnings();
    content =
        counted(rules.checked().rules.size(), "rule") + ", " + counted(rules.checked().types.size(), "type");
  });
  std::size_t tests = 0;
  Diagnostics reported_above;
  for (const auto& file : list_rule_files({options.path}, reported_above)) {
    if (may_have_tests(file)) attempt([&] { tests += read_test_cases(file).size(); });
  }
  if (errors.empty()) return content + ", " + counted(tests, "test");

  // Both readers report the errors in a file's YAML.
  const auto key = [](const Diagnostic& error) {
    return std::tie(error.file, error.line, error.column, error.message);
  };
  std::ranges::sort(errors, {}, key);
  errors.erase(std::ranges::unique(errors, {}, key).begin(), errors.end());
  throw LoadError(std::move(errors));
}

}  // namespace

ExitStatus check_command(const CheckOptions& options) {
  std::vector<Diagnostic> warnings;
  std::string content = "a configuration and its rules";
  if (is_config_file(options.path)) {
    warnings = load_config_file(options.path, options.sigma_mapping).config.warnings;
  } else {
    content = check_rule_set(options, warnings);
  }
  print_warnings(warnings);
  std::cout << fmt::format("{}: ok ({}){}\n", printable(options.path.string()), content,
                           warnings.empty() ? "" : ", with " + counted(warnings.size(), "warning"));
  return ExitStatus::done;
}

}  // namespace weir

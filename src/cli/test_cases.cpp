#include "cli/test_cases.h"

#include <ranges>
#include <set>

#include "core/json.h"
#include "core/record_parts.h"
#include "rules/loader.h"

namespace weir {
namespace {

void read_input(const YamlNode& node, const std::filesystem::path& folder, TestCase& test,
                Diagnostics& diagnostics) {
  if (node.kind == YamlNode::Kind::text) {
    test.input_file = folder / node.text;
    if (std::error_code error; !std::filesystem::is_regular_file(test.input_file, error))
      diagnostics.error(node.position, "there is no file " + test.input_file.string());
    return;
  }
  for (const YamlNode& object : list_or_single(node)) {
    if (!object.is_map()) report_expected(object, "an item of 'input'", "a map", diagnostics);
    Arena arena;
    write_json(read_value(object, arena, diagnostics), test.input);
    test.input += '\n';
  }
}

void read_expected(const YamlNode& node, TestCase& test, Diagnostics& diagnostics) {
  const std::vector<std::string_view> parts(std::from_range,
                                            kRecordParts | std::views::transform(&RecordPart::name));
  for (const YamlNode& item : list_or_single(node)) {
    const YamlMap record(item, "an expected record", parts, diagnostics);
    if (item.is_null()) report_expected(item, "an expected record", "a map", diagnostics);
    Arena arena;
    test.expected.emplace_back(read_value(item, arena, diagnostics));
  }
}

}  // namespace

std::vector<TestCase> read_test_cases(const std::filesystem::path& path) {
  Diagnostics diagnostics;
  const YamlFile file = YamlFile::load(path, diagnostics);
  std::vector<TestCase> tests;
  std::set<std::string> names;
  for (const YamlNode& document : file.documents()) {
    const YamlNode* const list = document.find("tests");
    if (list == nullptr || is_sigma_document(document)) continue;
    for (const YamlNode& node : list_or_single(*list)) {
      const YamlMap map(node, "a test", {"name", "input", "advance", "expect"}, diagnostics);
      TestCase& test = tests.emplace_back();
      test.position = to_string(node.position);
      if (map.require("name") != nullptr) test.name = map.text("name").value_or("");
      if (!test.name.empty() && !names.insert(test.name).second)
        diagnostics.error(map.position_of("name"), "another test in this file has this name");
      test.advance = map.duration("advance").value_or(0);
      if (const YamlNode* input = map.require("input"))
        read_input(*input, path.parent_path(), test, diagnostics);
      if (const YamlNode* expected = map.require("expect")) read_expected(*expected, test, diagnostics);
    }
  }
  diagnostics.throw_if_errors();
  return tests;
}

}  // namespace weir

#include "sources/table.h"

#include <fmt/format.h>

#include <deque>

#include "compiler/checked_rules.h"
#include "core/json.h"
#include "io/printable.h"
#include "pipeline/framer.h"
#include "pipeline/object_reader.h"
#include "rules/keys.h"
#include "sources/csv.h"
#include "sources/file_bytes.h"
#include "sources/reframer.h"

namespace weir {
namespace {

constexpr std::size_t kMaxTableErrors = 20;
constexpr std::size_t kMostQuotedCharacters = 60;

Engine::Reader open_table_lines(const TableOptions& table, OriginListener listener,
                                const HeaderListener& on_header) {
  Engine::Reader bytes = decode_bytes(table.content ? read_view(*table.content) : read_file(table.path));
  std::string head;
  std::size_t first = std::string::npos;
  while (first == std::string::npos) {
    const std::size_t blank = head.size();
    // This is what a failed export leaves, and what a file holds just as it is being rewritten.
    if (append_read(bytes, head) == 0 || blank > kMaxLineBytes)
      throw std::runtime_error(
          "is empty; for a table with no rows, write [] in JSON, or only the header in CSV");
    first = head.find_first_not_of(" \t\r\n", blank);
  }
  const bool is_json = head[first] == '{' || head[first] == '[';
  bytes = read_text_then(std::move(head), std::move(bytes));
  if (is_json && table.path.extension() != ".csv")
    return frame_json_lines(std::move(bytes), table.unwrap, std::move(listener));
  if (!table.unwrap.empty()) throw std::runtime_error("is CSV, and 'unwrap' is only for JSON");
  return read_csv_as_json_lines(std::move(bytes), std::move(listener), on_header);
}

/// Reads rows with the engine's own parser, and notes those that it would reject or misread.
class TableChecker final : ObjectReader::Visitor {
 public:
  TableChecker(const TableOptions& table, const Type& type) : table_(table), type_(type) {
    std::map<std::string, FieldType> wanted = type.fields;
    for (const Field& key : type.key) wanted.emplace(key.path, key.type);
    for (const auto& [path, declared] : wanted) {
      fields_.push_back({path});
      declared_.push_back(declared);
    }
  }

  std::vector<Diagnostic> run() && {
    try {
      read_rows();
    } catch (const CsvError& error) {
      report(error.line(), error.what());
    } catch (const std::runtime_error& error) {
      report(0, error.what());
    }
    return std::move(found_);
  }

 private:
  void read_rows() {
    std::optional<std::vector<std::string>> header;
    const Engine::Reader lines = open_table_lines(
        table_, [this](std::span<const LineOrigin> origins) { origins_.append_range(origins); },
        [&](const std::vector<std::string>& names) { header = names; });
    ObjectReader reader(fields_);
    Framer framer;
    for (bool ended = false; !ended && found_.size() < kMaxTableErrors;) {
      std::string bytes;
      ended = append_read(lines, bytes) == 0;
      const std::optional<Block> block = ended ? framer.finish() : framer.take(bytes);
      if (!block) continue;
      const std::size_t count = reader.read(block->text, *this);
      lines_before_ += count;
      for (std::size_t i = 0; i < count && !origins_.empty(); ++i) origins_.pop_front();
    }
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (has_rows_ && !reader.has_seen(i)) report_unseen(i);
    }
    if (header && lines_before_ == 0) check_lone_header(*header);
  }

  /// Any one line, such as `404: Not Found`, reads as a header alone, which would empty the table.
  void check_lone_header(const std::vector<std::string>& names) {
    if (names.empty()) return report(0, "has no rows and no header; did an export fail?");
    if (names.size() == 1 && names.front() == "[]") return;
    for (const Field& key : type_.key) {
      if (std::ranges::contains(names, key.path)) continue;
      return report(
          0,
          fmt::format(
              "has no rows, and its header '{}' lacks '{}', a key field of type '{}'; did an export fail?",
              printable(fmt::to_string(fmt::join(names, ",")), kMostQuotedCharacters), key.path, type_.name));
    }
  }

  void report_unseen(std::size_t field) {
    const auto is_error = [](const Diagnostic& found) {
      return found.severity == Diagnostic::Severity::error;
    };
    // An error for each row would hide the cause. After errors, the rest of the file may not have been read.
    if (is_key(field)) found_.clear();
    if (std::ranges::any_of(found_, is_error)) return;
    found_.push_back({.severity = is_key(field) ? Diagnostic::Severity::error : Diagnostic::Severity::warning,
                      .file = table_.path.string(),
                      .message = fmt::format(
                          "no row has '{}', a field of type '{}'; in CSV, the first row must name "
                          "the columns, spelled as in the rules and in the same case, and an empty cell "
                          "counts as missing",
                          fields_[field].path, type_.name)});
  }

  void object(const ObjectReader::Line& line, Value* slots) override {
    has_rows_ = true;
    arena_.reset();
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (slots[i].is_null() ? !is_key(i) : !convert(slots[i], declared_[i], arena_).is_null()) continue;
      report(origin_of(line).line,
             slots[i].is_null() ? fmt::format("the key field '{}' is missing or empty", fields_[i].path)
                                : describe_unreadable(i, slots[i]));
    }
  }

  std::string describe_unreadable(std::size_t field, const Value& value) const {
    std::string text;
    write_json(value, text);
    return fmt::format("'{}' is {}, which cannot be read as the {} that type '{}' declares",
                       fields_[field].path, printable(text, kMostQuotedCharacters),
                       keys::kFieldTypes.at(static_cast<std::size_t>(declared_[field])), type_.name);
  }

  void reject(const ObjectReader::Line& line, RejectReason /*reason*/, std::string_view cause) override {
    const LineOrigin origin = origin_of(line);
    if (origin.flaw == LineOrigin::Flaw::unclosed_list) cause = kUnclosedList;
    if (origin.flaw == LineOrigin::Flaw::nothing_to_unwrap) cause = kNothingToUnwrap;
    report(origin.line, std::string(cause));
  }

  bool is_key(std::size_t field) const {
    return std::ranges::contains(type_.key, fields_[field].path, &Field::path);
  }

  LineOrigin origin_of(const ObjectReader::Line& line) const {
    return line.number < origins_.size() ? origins_[line.number]
                                         : LineOrigin{.line = lines_before_ + line.number + 1};
  }

  void report(std::uint64_t line, std::string message) {
    if (found_.size() >= kMaxTableErrors) return;
    found_.push_back({.file = table_.path.string(),
                      .line = static_cast<int>(line),
                      .column = 1,
                      .message = std::move(message)});
  }

  const TableOptions& table_;
  const Type& type_;
  std::vector<Field> fields_;  ///< As they are written, so that a missing value differs from a wrong one.
  std::vector<FieldType> declared_;
  std::deque<LineOrigin> origins_;  ///< From the first line of the present block. None for JSON lines.
  std::uint64_t lines_before_ = 0;
  bool has_rows_ = false;
  Arena arena_;
  std::vector<Diagnostic> found_;
};

}  // namespace

std::optional<TableOptions> read_table_options(const YamlNode& node, SettingsContext& context) {
  const Settings settings(node, "a table source", context, {"type", "path", "entity", "unwrap"});
  settings.require("path");
  const YamlNode* entity_node = settings.require("entity");
  const std::optional<std::filesystem::path> path = settings.input_path("path");
  const std::optional<std::string> entity = settings.text("entity");
  const std::string unwrap = settings.text("unwrap").value_or("");
  if (!entity) return std::nullopt;
  return TableOptions{path.value_or(""), *entity, unwrap, place_of(entity_node->position)};
}

std::vector<Diagnostic> check_table(const TableOptions& table, const Rules& rules) {
  std::vector<std::string_view> entities;
  for (const Type& type : rules.checked().types) {
    if (!type.is_entity || type.stratum) continue;
    if (type.name != table.entity) {
      entities.emplace_back(type.name);
    } else {
      return table.path.empty() ? std::vector<Diagnostic>() : TableChecker(table, type).run();
    }
  }
  Diagnostic error = table.entity_place;
  error.message = "'entity' must name a type that has a 'key' and that no rule derives" +
                  suggestion(table.entity, entities);
  return {error};
}

Engine::Reader read_table(const TableOptions& table) {
  return open_table_lines(table, [](std::span<const LineOrigin>) {}, [](const std::vector<std::string>&) {});
}

}  // namespace weir

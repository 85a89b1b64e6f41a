#include "sinks/body_template.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include "core/field.h"
#include "core/json.h"
#include "core/record_parts.h"

namespace weir {
namespace {

void write_inside_quotes(std::string_view text, std::string& out) {
  std::string quoted;
  write_json_text(text, quoted);
  out.append(quoted, 1, quoted.size() - 2);
}

/// The parts of a record, with the maps last. `map_form` spells a map from its name.
std::string list_record_parts(const char* separator, fmt::format_string<const std::string_view&> map_form) {
  std::vector<std::string> forms;
  for (const RecordPart& part : kRecordParts) {
    if (!part.is_map) forms.emplace_back(part.name);
  }
  for (const RecordPart& part : kRecordParts) {
    if (part.is_map) forms.push_back(fmt::format(map_form, part.name));
  }
  return absl::StrJoin(forms, separator);
}

}  // namespace

BodyTemplate::BodyTemplate(const YamlNode& node, Escape escape, Diagnostics& diagnostics) : escape_(escape) {
  if (node.is_map()) {
    add(node, diagnostics);
  } else {
    report_expected(node, "'body'", "a map", diagnostics);
  }
}

void BodyTemplate::add(const YamlNode& node, Diagnostics& diagnostics) {
  if (node.is_map()) {
    end_ += '{';
    for (const YamlEntry& entry : node.entries) {
      if (&entry != node.entries.data()) end_ += ',';
      write_json_text(entry.key.text, end_);
      end_ += ':';
      add(entry.value, diagnostics);
    }
    end_ += '}';
  } else if (node.is_list()) {
    end_ += '[';
    for (const YamlNode& item : node.items) {
      if (&item != node.items.data()) end_ += ',';
      add(item, diagnostics);
    }
    end_ += ']';
  } else if (node.kind == YamlNode::Kind::text) {
    add_text(node, diagnostics);
  } else {
    Arena arena;
    write_json(read_value(node, arena, diagnostics), end_);
  }
}

void BodyTemplate::add_text(const YamlNode& node, Diagnostics& diagnostics) {
  static const RE2 kField(R"(\{\{ *(?:record|()" + list_record_parts("|", R"({}(?:\.[^{{}} ]+)?)") +
                          R"()) *\}\})");
  re2::StringPiece rest(node.text.data(), node.text.size());
  std::string path;
  if (RE2::FullMatch(rest, kField, &path)) return pieces_.push_back({std::exchange(end_, {}), path, false});
  end_ += '"';
  while (true) {
    const std::size_t fixed = std::min(rest.find("{{"), rest.size());
    write_inside_quotes({rest.data(), fixed}, end_);
    rest.remove_prefix(fixed);
    if (!RE2::Consume(&rest, kField, &path)) break;
    pieces_.push_back({std::exchange(end_, {}), path, true});
  }
  end_ += '"';
  if (rest.empty()) return;
  diagnostics.error(node.position,
                    "between {{ and }}, write " + list_record_parts(", ", "{0}, {0}.NAME") + " or record");
}

void BodyTemplate::write(const Value& record, Arena& arena, std::string& out) const {
  for (const Piece& piece : pieces_) {
    out += piece.json;
    const Value value = lookup(record, piece.path, arena);
    std::string json;
    if (!piece.is_in_text) {
      write_json(value, json);
    } else if (!value.is_null()) {
      const Value text = to_text(value, arena);
      write_inside_quotes(text.text(), json);
    }
    // In JSON, these can only be inside strings.
    if (escape_ == Escape::slack) absl::StrReplaceAll({{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}}, &json);
    out += json;
  }
  out += end_;
}

}  // namespace weir

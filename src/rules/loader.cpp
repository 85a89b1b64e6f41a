#include "rules/loader.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "core/suggest.h"
#include "rules/keys.h"
#include "rules/load_expression.h"
#include "rules/load_rule.h"
#include "rules/text_file.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxVarFileBytes = std::size_t{1} << 30;

std::vector<fs::path> rule_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    const fs::path& path = entry->path();
    if (path.filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if ((path.extension() == ".yaml" || path.extension() == ".yml") && !entry->is_directory()) {
      files.push_back(path);
    }
  }
  std::ranges::sort(files);
  return files;
}

class RuleSetLoader {
 public:
  RuleSetLoader(RuleSetDefinition& set, RuleSource& source, Diagnostics& diagnostics)
      : set_(set), source_(source), diagnostics_(diagnostics) {}

  void load_document(const YamlNode& document) {
    const YamlMap map(document, "a rule file", keys::kFile, diagnostics_);
    if (!map.is_sound()) set_.damaged = true;
    if (const YamlNode* time = map.find("time")) set_time({load_time(*time, diagnostics_), time->position});
    if (const YamlNode* sigma = map.find("sigma")) set_.sigma_settings.push_back(*sigma);
    load_vars(definitions_under(map, "vars"));
    for (const auto& [name, type] : definitions_under(map, "types"))
      set_.types.push_back(load_type(name, type));
    const YamlNode* rules = map.find("rules");
    if (rules != nullptr && !rules->is_list() && !rules->is_null()) {
      report_expected(*rules, "`rules`", "a list whose items start with `- name:`", diagnostics_);
      return;
    }
    for (const YamlNode& rule : map.list("rules")) set_.rules.push_back(load_rule(rule, diagnostics_));
  }

  /// Sigma allows any key in a rule, so only those that plainly are settings for it count.
  void load_sigma_settings(const YamlNode& document) {
    for (const auto& [key, value] : document.entries) {
      if (key.text == "sigma" && (value.find("mapping") != nullptr || value.find("skip") != nullptr)) {
        set_.sigma_settings.push_back(value);
      } else if (key.text == "vars" && value.is_map()) {
        load_vars(value.entries);
      } else if (std::ranges::contains(keys::kFile, key.text)) {
        diagnostics_.warning(
            key.position,
            fmt::format("`{}` does nothing inside a Sigma rule; if it is for weir, put it after a line `---`",
                        key.text));
      }
    }
  }

 private:
  void load_vars(std::span<const YamlEntry> vars) {
    for (const auto& [name, value] : vars)
      set_.vars.push_back({load_name(name, "a var's name", diagnostics_), {load_var(value), value}});
  }

  std::span<const YamlEntry> definitions_under(const YamlMap& map, std::string_view key) {
    const YamlNode* node = map.find(key);
    if (node != nullptr && !node->is_map() && !node->is_null()) set_.damaged = true;
    return map.entries(key);
  }

  void set_time(Located<TimeDefinition> time) {
    if (!set_.time) {
      set_.time = std::move(time);
    } else if (set_.time->value.spelling != time.value.spelling) {
      diagnostics_.error(time.position,
                         fmt::format("a rule set has one top-level `time`, and {} gives another; "
                                     "give these types their own `time`",
                                     to_string(set_.time->position)));
    }
  }

  ExprPtr load_var(const YamlNode& node) {
    if (node.entries.size() == 1 && node.find("file") != nullptr) return load_var_file(*node.find("file"));
    Arena arena;
    const std::size_t errors = diagnostics_.error_count();
    const Value value = read_value(node, arena, diagnostics_);
    return node.is_invalid() || diagnostics_.error_count() != errors ? nullptr : make_constant(value);
  }

  ExprPtr load_var_file(const YamlNode& node) {
    const std::string name = load_name(node, "`file`", diagnostics_).value;
    if (name.empty()) return nullptr;
    const fs::path path = fs::path(node.position.source->name()).parent_path() / name;
    std::optional<std::string> text;
    try {
      text = normalize_text(source_.read(path, kMaxVarFileBytes), path.string(), diagnostics_);
    } catch (const UnreadableFile& error) {
      diagnostics_.error(node.position, fmt::format("cannot read {}: {}", path.string(), error.what()));
    }
    if (!text) return nullptr;
    std::vector<Value> items;
    for (const absl::string_view line : absl::StrSplit(*text, '\n')) {
      const absl::string_view item = absl::StripAsciiWhitespace(line);
      if (!item.empty()) items.push_back(Value::of_text({item.data(), item.size()}));
    }
    return make_constant(Value::of_list(items));
  }

  TypeDefinition load_type(const YamlNode& name, const YamlNode& node) {
    const YamlMap map(node, "a type", keys::kType, diagnostics_);
    TypeDefinition type{.name = load_name(name, "a type's name", diagnostics_),
                        .where = load_expression_at(map, "where", diagnostics_),
                        .remove = load_expression_at(map, "delete", diagnostics_),
                        .damaged = !map.is_sound()};
    if (const YamlNode* time = map.find("time")) type.time = load_time(*time, diagnostics_);
    if (const auto ttl = load_period(map, "ttl", diagnostics_)) type.ttl = ttl->value;
    for (const auto& [path, field_type] : map.entries("fields")) {
      const auto choice = read_choice(field_type, "a field's type", keys::kFieldTypes, diagnostics_);
      type.fields.emplace(load_name(path, "a field", diagnostics_).value,
                          static_cast<FieldType>(choice.value_or(0)));
    }
    if (const YamlNode* key = map.find("key")) {
      if (key->is_null())
        report_expected(*key, "`key`", "a list of fields, or [] for a singleton", diagnostics_);
      type.key.emplace();
      for (const YamlNode& field : list_or_single(*key))
        type.key->push_back(load_name(field, "a key field", diagnostics_));
    }
    for (const std::string_view key : {"delete", "ttl"}) {
      if (type.key || type.damaged || map.find(key) == nullptr) continue;
      diagnostics_.error(
          map.position_of(key),
          fmt::format("`{}` is for entities, so the type needs a `key`; an event is kept for as long "
                      "as a condition can see it",
                      key));
    }
    return type;
  }

  RuleSetDefinition& set_;
  RuleSource& source_;
  Diagnostics& diagnostics_;
};

bool has_any_key(const YamlNode& document, keys::List list) {
  return std::ranges::any_of(list, [&](std::string_view key) { return document.find(key) != nullptr; });
}

bool has_key_outside(const YamlNode& document, keys::List list, keys::List others) {
  return std::ranges::any_of(list, [&](std::string_view key) {
    return document.find(key) != nullptr && !std::ranges::contains(others, key);
  });
}

bool has_mapping_key(const YamlNode& document) {
  return has_key_outside(document, keys::kSigmaMapping, keys::kFile);
}

bool is_sigma_mapping(const YamlNode& document) {
  return has_mapping_key(document) && !has_key_outside(document, keys::kFile, keys::kSigmaMapping);
}

/// Passes over the other YAML that a folder of Sigma rules has in it, such as mappings and test descriptions.
void drop_foreign_documents(std::vector<YamlNode>& documents, Diagnostics& diagnostics) {
  std::erase_if(documents, is_sigma_mapping);
  const auto is_foreign = [](const YamlNode& node) {
    if (has_mapping_key(node)) return !has_any_key(node, keys::list("types", "rules"));
    return !node.is_invalid() && !has_any_key(node, keys::kFile);
  };
  const auto first = std::ranges::find_if(documents, is_foreign);
  if (first == documents.end()) return;
  const SourcePosition position = first->position;
  diagnostics.warning(
      position, fmt::format("YAML that is neither weir's nor Sigma is left out: this document and {} more",
                            std::erase_if(documents, is_foreign) - 1));
}

}  // namespace

bool is_sigma_document(const YamlNode& document) {
  if (has_any_key(document, keys::list("logsource", "detection", "correlation"))) return true;
  // With a title, a misspelt body must give an error, and not be passed over.
  return document.find("title") != nullptr &&
         std::ranges::any_of(document.entries, [](const YamlEntry& entry) {
           return entry.key.text == "filter" || !did_you_mean(entry.key.text, keys::kSigmaBodies).empty();
         });
}

TimeDefinition load_time(const YamlNode& node, Diagnostics& diagnostics) {
  TimeDefinition time;
  std::string format;
  std::string zone;
  if (node.is_map()) {
    const YamlMap map(node, "`time`", keys::kTime, diagnostics);
    if (const YamlNode* field = map.require("field"))
      time.path = load_name(*field, "`field`", diagnostics).value;
    format = map.text("format").value_or("");
    zone = map.text("zone").value_or("");
    std::string_view suspect = "zone";
    try {
      time.format = TimeFormat({}, zone);
      suspect = "format";
      time.format = TimeFormat(format, zone);
    } catch (const std::invalid_argument& error) {
      diagnostics.error(map.position_of(suspect), error.what());
    }
  } else {
    time.path = load_name(node, "`time`", diagnostics).value;
  }
  time.spelling = fmt::format("{}\n{}\n{}", time.path, format, zone);
  return time;
}

std::vector<fs::path> list_rule_files(const std::vector<fs::path>& paths, Diagnostics& diagnostics) {
  std::vector<fs::path> files;
  std::set<fs::path> seen;
  for (const fs::path& path : paths) {
    std::error_code unknown;  // Reading the file will say what is wrong with it.
    try {
      const std::vector<fs::path> found =
          fs::is_directory(path, unknown) ? rule_files_in(path) : std::vector{path};
      if (found.empty()) diagnostics.file_error(path.string(), "the folder has no *.yaml or *.yml file");
      for (const fs::path& file : found) {
        const fs::path real = fs::canonical(file, unknown);
        if (seen.insert(real.empty() ? file : real).second) files.push_back(file);
      }
    } catch (const fs::filesystem_error& error) {
      diagnostics.file_error(path.string(), "cannot read the folder: " + error.code().message());
    }
  }
  return files;
}

RuleSetDefinition load_rule_set(RuleSource& source, Diagnostics& diagnostics) {
  RuleSetDefinition set;
  for (const std::string& path : source.rule_files) set.files.push_back(source.load_yaml(path, diagnostics));
  RuleSetLoader loader(set, source, diagnostics);
  std::vector<YamlNode> own;
  for (const YamlFile& file : set.files) {
    for (const YamlNode& document : file.documents())
      (is_sigma_document(document) ? set.sigma_documents : own).push_back(document);
  }
  const bool is_empty = own.empty() && set.sigma_documents.empty();
  if (!set.sigma_documents.empty()) drop_foreign_documents(own, diagnostics);
  for (const YamlNode& document : own) {
    if (is_sigma_mapping(document)) {
      diagnostics.error(document.position,
                        "this is a Sigma mapping, not a rule file; to use or check it, give Sigma rules and "
                        "add --sigma-mapping with its path");
    } else {
      loader.load_document(document);
    }
  }
  for (const YamlNode& document : set.sigma_documents) loader.load_sigma_settings(document);
  if (is_empty && diagnostics.error_count() == 0) {
    diagnostics.file_error(set.files.empty() ? "" : set.files.front().root().position.source->name(),
                           "the rule set is empty; a rule file needs `types` and `rules`");
  }
  return set;
}

}  // namespace weir

#include "sigma/mapping.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "expr/resolve.h"
#include "rules/keys.h"
#include "rules/load_expression.h"
#include "rules/load_rule.h"
#include "rules/loader.h"
#include "sigma/fault.h"
#include "sigma/trees.h"

namespace weir {
namespace {

bool is_mapping_path(const std::string& name) { return name.find_first_of("./") != std::string::npos; }

class SigmaMappingLoader {
 public:
  static constexpr int kMaxExtensions = 16;

  SigmaMappingLoader(SigmaMapping& mapping, RuleSource& source, std::vector<YamlFile>& files,
                     Diagnostics& diagnostics)
      : mapping_(mapping), source_(source), files_(files), diagnostics_(diagnostics) {}

  void load(const std::string& name, const SourcePosition& position) {
    if (++depth_ > kMaxExtensions)
      return diagnostics_.error(position, "mappings extend each other in a circle");
    const auto& shipped = shipped_sigma_mappings();
    if (is_mapping_path(name)) {
      files_.push_back(source_.load_yaml(name, diagnostics_));
    } else if (const auto found = shipped.find(name); found != shipped.end()) {
      files_.push_back(source_.load_built_in(name, found->second, diagnostics_));
    } else {
      return diagnostics_.error(position,
                                fmt::format("there is no Sigma mapping `{0}`; choose evtx, winlogbeat or "
                                            "flat, or give a path such as ./{0}",
                                            name));
    }
    const YamlNode root = files_.back().root();
    if (files_.back().documents().size() != 1)
      return diagnostics_.error(root.position, "a mapping is one YAML document");
    read(root, std::filesystem::path(name).parent_path());
  }

 private:
  void read(const YamlNode& root, const std::filesystem::path& folder) {
    const YamlMap map(root, "a Sigma mapping", keys::kSigmaMapping, diagnostics_);
    if (const auto base = map.text("extends"))
      load(locate_sigma_mapping(*base, folder), map.position_of("extends"));
    if (const YamlNode* time = map.find("time"))
      mapping_.time = {load_time(*time, diagnostics_), time->position};
    if (const YamlNode* time = map.find("correlation_time"))
      mapping_.correlation_time = {load_time(*time, diagnostics_), time->position};
    if (const YamlNode* events = map.find("unlabelled"))
      mapping_.unlabelled = events->is_null() ? std::nullopt : std::optional(*events);
    mapping_.bare_guids = map.boolean("bare_guids").value_or(mapping_.bare_guids);
    mapping_.omits_empty = map.boolean("omits_empty").value_or(mapping_.omits_empty);
    read_table(map, "fields", mapping_.fields);
    read_fallbacks(map, mapping_.otherwise);
    for (const YamlNode& item : map.list("logsources")) read_entry(item);
  }

  void read_entry(const YamlNode& node) {
    const YamlMap map(node, "a log source",
                      {"product", "category", "service", "where", "fields", "also", "otherwise"},
                      diagnostics_);
    SigmaMapping::Entry& entry = mapping_.entries.emplace_back();
    try {
      entry.source = SigmaLogSource::read(node);
    } catch (const SigmaFault& fault) {
      diagnostics_.error(fault.position(), fault.what());
    }
    if (const YamlNode* where = map.find("where")) entry.where = *where;
    read_table(map, "fields", entry.fields);
    read_table(map, "also", entry.also);
    read_fallbacks(map, entry.otherwise);
  }

  void read_fallbacks(const YamlMap& map, SigmaMapping::Fallbacks& fallbacks) {
    const auto in_event = [](const NameUse& use) {
      if (use.name == "this") return tree::read("this", use.path);
      return select_path(tree::read("this", use.name), use.path);
    };
    for (const auto& [field, value] : map.entries("otherwise")) {
      const ExprPtr parsed = load_expression(value, "a field's value", diagnostics_).parsed;
      try {
        if (parsed) fallbacks[std::string(field.text)] = resolve(parsed, in_event);
      } catch (const ExprError& error) {
        diagnostics_.error(value.position_in_text(error.offset()), error.what());
      }
    }
  }

  void read_table(const YamlMap& map, std::string_view key, SigmaMapping::Table& table) {
    for (const auto& [field, value] : map.entries(key)) {
      std::vector<std::string> paths;
      for (const YamlNode& path : list_or_single(value))
        paths.push_back(load_name(path, "a field", diagnostics_).value);
      if (paths.empty()) report_expected(value, "a field", "a path or a list of them", diagnostics_);
      table[std::string(field.text)] = std::move(paths);
    }
  }

  SigmaMapping& mapping_;
  RuleSource& source_;
  std::vector<YamlFile>& files_;
  Diagnostics& diagnostics_;
  int depth_ = 0;
};

}  // namespace

SigmaLogSource SigmaLogSource::read(const YamlNode& map) {
  const auto part = [&](std::string_view key) { return absl::AsciiStrToLower(optional_text(map, key)); };
  return {part("product"), part("category"), part("service")};
}

bool SigmaLogSource::covers(const SigmaLogSource& other) const {
  const auto fits = [](const std::string& own, const std::string& theirs) {
    return own.empty() || own == theirs || (own == "*" && !theirs.empty());
  };
  return fits(product, other.product) && fits(category, other.category) && fits(service, other.service);
}

std::string SigmaLogSource::name() const {
  std::vector<std::string_view> parts{product, category, service};
  std::erase(parts, "");
  return parts.empty() ? "any" : fmt::format("{}", fmt::join(parts, "/"));
}

std::string locate_sigma_mapping(const std::string& name, const std::filesystem::path& folder) {
  return is_mapping_path(name) ? (folder / name).string() : name;
}

std::optional<SigmaMapping> load_sigma_mapping(const std::string& name, const SourcePosition& position,
                                               RuleSource& source, std::vector<YamlFile>& files,
                                               Diagnostics& diagnostics) {
  SigmaMapping mapping{.name = name, .fields = {{"*", {"{}"}}}};
  const std::size_t errors = diagnostics.error_count();
  SigmaMappingLoader(mapping, source, files, diagnostics).load(name, position);
  return diagnostics.error_count() == errors ? std::optional(std::move(mapping)) : std::nullopt;
}

}  // namespace weir

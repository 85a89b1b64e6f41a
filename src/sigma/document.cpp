#include "sigma/document.h"

#include <fmt/core.h>

#include "rules/keys.h"

namespace weir {
namespace {

std::string_view scalar_at(const YamlNode& map, std::string_view key) {
  const YamlNode* const value = map.find(key);
  return value != nullptr && value->is_scalar() && !value->is_null() ? value->text : "";
}

OwnedValue read_sigma_labels(const YamlNode& node) {
  Arena arena;
  std::vector<Member> labels;
  for (const std::string_view key : {"id", "level", "tags", "author"}) {
    const YamlNode* const value = node.find(key);
    if (value == nullptr || value->is_null()) continue;
    std::vector<Value> texts;
    for (const YamlNode& item : list_or_single(*value)) {
      if (!item.is_scalar())
        throw SigmaFault(item.position, fmt::format("`{}` must be text; put it in quotes", key));
      texts.push_back(Value::of_text(item.text));
    }
    const bool is_list = value->is_list() || key == "tags";
    labels.push_back({Value::of_text(key), is_list ? copy(Value::of_list(texts), arena) : texts.front()});
  }
  return OwnedValue(Value::of_map(labels));
}

void read_sigma_body(SigmaDocument& document) {
  const YamlNode& node = document.node;
  if (const std::string_view action = scalar_at(node, "action");
      action == "global" || action == "repeat" || action == "reset") {
    throw SigmaFault(node.find("action")->position,
                     "`action` belongs to the rule collections of Sigma 1; write each rule in full");
  }
  int bodies = 0;
  for (std::size_t kind = 0; kind < keys::kSigmaBodies.size(); ++kind) {
    const YamlNode* const body = node.find(keys::kSigmaBodies[kind]);
    if (body == nullptr) continue;
    if (!body->is_map())
      throw SigmaFault(body->position, fmt::format("`{}` must be a map", keys::kSigmaBodies[kind]));
    document.kind = static_cast<SigmaDocument::Kind>(kind);
    document.body = *body;
    ++bodies;
  }
  if (bodies != 1)
    throw SigmaFault(node.position, "it needs exactly one of `detection`, `correlation` and `filter`");
}

}  // namespace

SigmaDocument SigmaDocument::read(const YamlNode& node) {
  SigmaDocument document{.node = node,
                         .position = node.position,
                         .title = optional_text(node, "title"),
                         .id = optional_text(node, "id"),
                         .name = optional_text(node, "name"),
                         .labels = read_sigma_labels(node)};
  read_sigma_body(document);
  if (document.title.empty()) document.title = document.name;
  if (document.title.empty()) throw SigmaFault(node.position, "it needs a `title`");
  const std::string taxonomy = optional_text(node, "taxonomy");
  document.has_own_taxonomy = !taxonomy.empty() && taxonomy != "sigma";
  if (const YamlNode* source = node.find("logsource"); source != nullptr && !source->is_null()) {
    if (!source->is_map()) throw SigmaFault(source->position, "`logsource` must be a map");
    document.source = SigmaLogSource::read(*source);
  }
  return document;
}

std::string describe_sigma_fault(const YamlNode& document, const SigmaFault& fault) {
  const std::string_view title = scalar_at(document, document.find("title") != nullptr ? "title" : "name");
  if (title.empty()) return fmt::format("a Sigma rule cannot run: {}", fault.what());
  return fmt::format("the Sigma rule '{}' cannot run: {}", title, fault.what());
}

bool is_retired_sigma_rule(const YamlNode& document) {
  const std::string_view status = scalar_at(document, "status");
  return status == "deprecated" || status == "unsupported";
}

}  // namespace weir

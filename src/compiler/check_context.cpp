#include "compiler/check_context.h"

#include <fmt/format.h>

namespace weir {

TypeId CheckContext::find_type(const WrittenName& name) {
  if (const auto found = type_ids.find(name.value); found != type_ids.end()) return found->second;
  if (name.value.empty() || written.damaged) return kUnknownType;

  const std::string hint = name.value == "sigma"
                               ? "; it stands for Sigma matches only in a set that has Sigma rules"
                               : suggestion(name.value, names_of(written.types));
  diagnostics.error(name.position, fmt::format("`{}` is not declared under `types`{}", name.value, hint));
  return kUnknownType;
}

void CheckContext::note_field(TypeId type, std::string_view path) {
  if (type != kUnknownType) known_fields[type].emplace(path.substr(0, path.find('.')));
}

Field CheckContext::field_of(TypeId type, const std::string& path, std::size_t offset) {
  if (type == kUnknownType || path.empty()) return {path};
  const TypeDefinition& definition = written.types[type];
  const auto& fields = definition.fields;
  if (fields.empty()) return {path};
  if (const auto found = fields.find(path); found != fields.end()) return {path, found->second};
  for (std::size_t dot = path.find('.'); dot != std::string::npos; dot = path.find('.', dot + 1)) {
    const auto outer = fields.find(path.substr(0, dot));
    if (outer != fields.end() && (outer->second == FieldType::any || outer->second == FieldType::list))
      return {path};
  }

  throw ExprError(offset, fmt::format("`{}` is not among the `fields` of type `{}`{}", path,
                                      definition.name.value, suggestion(path, std::views::keys(fields))));
}

}  // namespace weir

#include "sigma/fields.h"

#include <algorithm>
#include <ranges>

#include "sigma/trees.h"

namespace weir {
namespace {

template <class Table>
const Table::mapped_type* find_in_tables(const std::vector<const Table*>& tables, std::string_view name) {
  for (const Table* table : tables) {
    if (const auto found = table->find(name); found != table->end()) return &found->second;
  }
  return nullptr;
}

}  // namespace

SigmaFields::SigmaFields(const SigmaMapping& mapping, const SigmaLogSource& source)
    : bare_guids_(mapping.bare_guids), omits_empty_(mapping.omits_empty) {
  std::vector<SigmaLogSource> meant{source};
  for (const SigmaMapping::Entry& entry : mapping.entries) {
    if (source != SigmaLogSource{} && entry.source.is_case_of(source)) meant.push_back(entry.source);
  }
  for (const SigmaMapping::Entry& entry : std::views::reverse(mapping.entries)) {
    if (std::ranges::none_of(meant, [&](const auto& one) { return entry.source.covers(one); })) continue;
    fields_.push_back(&entry.fields);
    other_names_.push_back(&entry.also);
    fallbacks_.push_back(&entry.otherwise);
  }
  fields_.push_back(&mapping.fields);
  fallbacks_.push_back(&mapping.otherwise);
}

std::vector<SigmaFields::Path> SigmaFields::paths_of(const std::string& name) const {
  static const std::vector<std::string> kAsWritten{"{}"};
  std::vector<std::string> names{name};
  if (const auto* others = find_in_tables(other_names_, name)) names.append_range(*others);
  std::vector<Path> paths;
  for (const std::string& one : names) {
    const std::vector<std::string>* forms = find_in_tables(fields_, one);
    if (forms == nullptr) forms = find_in_tables(fields_, "*");
    for (const std::string& form : forms != nullptr ? *forms : kAsWritten) {
      Path path{form, (form + '.').find(".*.")};
      if (const std::size_t hole = form.find("{}"); hole != std::string::npos) {
        path.text.replace(hole, 2, one);
        if (path.open_from > hole && path.open_from != std::string::npos)
          path.open_from = path.open_from - 2 + one.size();
        if (path.open_from > hole && one.find('.', 1) != std::string::npos) {
          // The rule's `a.b` may mean a key with a dot in it, or the `b` of each element of a list.
          paths.push_back(path);
          path.open_from = hole + one.find('.', 1);
        }
      }
      paths.push_back(std::move(path));
    }
  }
  return paths;
}

ExprPtr SigmaFields::read(const std::string& name) const {
  std::vector<ExprPtr> values;
  for (const auto& [text, open_from] : paths_of(name)) {
    const ExprPtr head = tree::read("this", text.substr(0, open_from));
    values.push_back(open_from == std::string::npos
                         ? head
                         : tree::call("valuesAt", {head, tree::text(text.substr(open_from + 1))}));
  }
  if (const ExprPtr* fallback = find_in_tables(fallbacks_, name)) values.push_back(*fallback);
  return values.size() == 1 ? values.front() : tree::call("coalesce", std::move(values));
}

ExprPtr SigmaFields::exists(const std::string& name) const {
  // A slot cannot tell null from nothing, so only then is the object itself searched.
  std::vector<ExprPtr> values{read(name)};
  for (const Path& path : paths_of(name))
    values.push_back(tree::call("valuesAt", {tree::read("this"), tree::text(path.text)}));
  return tree::call("has", {tree::call("coalesce", std::move(values))});
}

}  // namespace weir

#include "sigma/log_sources.h"

#include "sigma/fault.h"
#include "sigma/selection.h"
#include "sigma/trees.h"

namespace weir {

SigmaLogSources::SigmaLogSources(const SigmaMapping& mapping, RuleSetDefinition& set,
                                 Diagnostics& diagnostics)
    : mapping_(mapping), set_(set) {
  for (const std::string& name : names_of(set.types)) type_names_.reserve(name);
  const SigmaFields fields(mapping, {});
  const auto compile = [&](const YamlNode& selection) {
    try {
      if (selection.kind == YamlNode::Kind::boolean) return tree::boolean(selection.is_true());
      return compile_selection(selection, {fields, set.vars});
    } catch (const SigmaFault& fault) {
      diagnostics.error(fault.position(), fault.what());
      return tree::boolean(false);
    }
  };
  for (const SigmaMapping::Entry& entry : mapping.entries) {
    if (entry.where) tests_[entry.source] = compile(*entry.where);
  }
  if (mapping.unlabelled) unlabelled_ = compile(*mapping.unlabelled);
}

ExprPtr SigmaLogSources::test_for(const SigmaLogSource& source) const {
  if (const auto exact = tests_.find(source); exact != tests_.end()) return exact->second;
  if (source == SigmaLogSource{}) return tree::boolean(true);
  if (!source.category.empty() && !source.service.empty()) {
    const ExprPtr category = test_for({source.product, source.category, ""});
    const ExprPtr service = test_for({source.product, "", source.service});
    return category && service ? tree::all_of({category, service}) : nullptr;
  }

  std::vector<ExprPtr> tests;
  for (const auto& [known, test] : tests_) {
    if (known.is_case_of(source)) tests.push_back(test);
  }
  return tests.empty() ? nullptr : tree::any_of(std::move(tests));
}

const SigmaLogSources::Found& SigmaLogSources::find(const SigmaLogSource& source,
                                                    const SourcePosition& position) {
  if (const auto known = found_.find(source); known != found_.end()) return known->second;
  ExprPtr where = test_for(source);
  if (unlabelled_) where = where ? tree::any_of({where, unlabelled_}) : unlabelled_;
  const std::string type = add_type(source.name(), where ? where : tree::boolean(false), position);
  return found_[source] = {type, where, SigmaFields(mapping_, source)};
}

std::string SigmaLogSources::add_type(const std::string& name, const ExprPtr& where,
                                      const SourcePosition& position) {
  TypeDefinition& type = set_.types.emplace_back();
  type.name = {type_names_.take("sigma:" + name), position};
  type.is_sigma = true;
  if (where) type.where = tree::placed(where, position);
  if (where && mapping_.time) type.time = mapping_.time->value;
  return type.name.value;
}

}  // namespace weir

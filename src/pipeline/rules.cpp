#include "weir/rules.h"

#include "compiler/check.h"
#include "compiler/network.h"

namespace weir {

Rules Rules::load(const std::vector<std::filesystem::path>& paths, const std::vector<std::string>& tables,
                  const std::string& sigma_mapping) {
  return Rules(check_rule_files(paths, tables, sigma_mapping));
}

Rules Rules::parse(std::string text, const std::string& name) {
  return Rules(check_rule_text(std::move(text), name));
}

Rules Rules::from_source(std::string_view source) { return Rules(check_rule_source(source)); }

Rules::Rules(CheckedRules checked)
    : checked_(std::make_shared<const CheckedRules>(std::move(checked))),
      network_(std::make_shared<const Network>(*checked_)) {}

std::vector<std::string> Rules::names() const {
  std::vector<std::string> names;
  names.reserve(checked_->rules.size());
  for (const Rule& rule : checked_->rules) names.push_back(rule.name);
  return names;
}

const std::string& Rules::source() const { return checked_->source; }

const std::vector<Diagnostic>& Rules::warnings() const { return checked_->warnings; }

}  // namespace weir

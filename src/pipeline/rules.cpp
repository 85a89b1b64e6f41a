#include "weir/rules.h"

#include <ranges>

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
  return {std::from_range, checked_->rules | std::views::transform(&Rule::name)};
}

const std::string& Rules::source() const { return checked_->source; }

const std::vector<Diagnostic>& Rules::warnings() const { return checked_->warnings; }

}  // namespace weir

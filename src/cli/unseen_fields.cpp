#include "cli/unseen_fields.h"

#include <algorithm>
#include <set>

#include "cli/wording.h"

namespace weir {
namespace {

/// More detections than this are somebody's collection, of which any one log lacks most fields.
constexpr std::ptrdiff_t kMaxOwnSigmaRules = 30;

bool is_from_sigma(const Rule& rule) { return !rule.title.empty(); }

bool reads_one_field(const Expr& expr) {
  return expr.op == Op::reference || (expr.op == Op::call && expr.name == "coalesce");
}

/// Leaves out the paths that a Sigma mapping only tries.
class UnseenFields {
 public:
  explicit UnseenFields(const std::vector<std::string>& paths) : unseen_(paths.begin(), paths.end()) {}

  /// Of the paths of one field, the first is reported, and only if no object had any of them.
  void add_sigma(const ExprPtr& expr, bool is_reported) {
    if (!expr) return;
    if (!reads_one_field(*expr)) {
      for (const ExprPtr& arg : expr->args) add_sigma(arg, is_reported);
      return;
    }
    std::vector<std::string> paths;
    for_each_reference(*expr, [&](const Reference& reference) {
      if (!reference.field.path.empty()) paths.push_back(reference.field.path);
    });
    tried_.insert(paths.begin(), paths.end());
    const auto is_unseen = [&](const std::string& path) { return unseen_.contains(path); };
    if (is_reported && !paths.empty() && std::ranges::all_of(paths, is_unseen)) missed_.insert(paths.front());
  }

  std::vector<std::string> reported() const {
    std::vector<std::string> paths;
    std::ranges::copy_if(unseen_, std::back_inserter(paths), [&](const std::string& path) {
      return !tried_.contains(path) || missed_.contains(path);
    });
    return paths;
  }

 private:
  std::set<std::string> unseen_;
  std::set<std::string> tried_;
  std::set<std::string> missed_;
};

}  // namespace

std::string describe_unseen_fields(const CheckedRules& rules, const ReplayResult& result,
                                   const Rule* subject) {
  if (result.input.objects == 0) return {};
  const std::ptrdiff_t sigma_rules = std::ranges::count_if(rules.rules, is_from_sigma);
  if (sigma_rules != 0 && result.input.untyped == result.input.objects)
    return "No object is of a Sigma rule's log source; --sigma-mapping says what form the events have.\n";
  UnseenFields fields(result.statistics.unseen_fields);
  for (const Type& type : rules.types) {
    if (type.name.starts_with("sigma:")) fields.add_sigma(type.where, false);
  }
  for (const Rule& rule : rules.rules) {
    if (!is_from_sigma(rule)) continue;
    fields.add_sigma(rule.conditions.front().where,
                     subject != nullptr ? rule.name == subject->name : sigma_rules <= kMaxOwnSigmaRules);
    // What a correlation groups by or measures: without it, no event counts.
    for (const Action& action : rule.then) {
      for (const NamedExpr& value : action.values) fields.add_sigma(value.expr, reads_one_field(*value.expr));
    }
  }
  const std::vector<std::string> paths = fields.reported();
  return paths.empty() ? "" : "Fields that rules read but no object had: " + listed(paths) + '\n';
}

}  // namespace weir

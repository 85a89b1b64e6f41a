#include "expr/text_test.h"

#include "expr/domain_set.h"
#include "expr/functions.h"
#include "expr/network_set.h"
#include "expr/pattern.h"
#include "expr/prepared_argument.h"

namespace weir {
namespace {

/// Tests text against one pattern that is not constant. Nothing if the pattern is not valid.
using SingleTest = std::optional<bool> (*)(std::string_view text, std::string_view pattern, Arena& arena);

std::optional<bool> has_part(std::string_view text, std::string_view part, Arena& /*arena*/) {
  return has_text(text, part);
}

template <class Set>
std::optional<bool> has_affix(std::string_view text, std::string_view affix, Arena& /*arena*/) {
  return Set::has_affix(text, affix);
}

struct GlobRegex : RegexSet {
  explicit GlobRegex(const Value& glob) : RegexSet(std::vector{glob_to_regex(glob.text())}) {}
};

template <class Set>
std::optional<bool> has_match(std::string_view text, std::string_view pattern, Arena& /*arena*/) {
  const Set* const set = prepare_at_run_time<Set>(pattern);
  return set != nullptr ? std::optional(set->matches(text)) : std::nullopt;
}

std::optional<bool> is_in_network(std::string_view address, std::string_view network, Arena& /*arena*/) {
  return network_contains(network, address);
}

std::optional<bool> is_in_domain(std::string_view name, std::string_view domain, Arena& arena) {
  return domain_contains(domain, name, arena);
}

template <class Set>
bool is_in_set(std::string_view text, const Set& set, Arena& /*arena*/) {
  return set.matches(text);
}
bool is_in_set(std::string_view text, const DomainSet& set, Arena& arena) { return set.matches(text, arena); }

Value verdict(bool found, bool faulty, Context& context) {
  return found || !faulty ? Value::of_bool(found)
                          : count_error(context, "the test takes text and a valid pattern");
}

OperationPtr build_with_changing_patterns(SingleTest test, Operands operands) {
  return make_operation(
      [test, left = std::move(operands[0]), right = std::move(operands[1])](Context& context) {
        const Value subject = left(context);
        const Value patterns = right(context);
        if (patterns.is_null()) return Value::of_bool(false);
        bool faulty = false;
        const bool found = any_text(subject, faulty, [&](std::string_view text) {
          return any_text(patterns, faulty, [&](std::string_view pattern) {
            const std::optional<bool> result = test(text, pattern, *context.arena);
            faulty = faulty || !result;
            return result.value_or(false);
          });
        });
        return verdict(found, faulty, context);
      });
}

template <class Set, SingleTest kTest>
OperationPtr build_text_test(const Expr& call, Operands operands) {
  if (call.args[1]->op != Op::constant) return build_with_changing_patterns(kTest, std::move(operands));
  return make_operation(
      [operand = std::move(operands[0]), set = prepare<Set>(*call.args[1])](Context& context) {
        const Value subject = operand(context);
        const auto test = [&](std::string_view text) { return is_in_set(text, *set, *context.arena); };
        if (subject.is_text()) [[likely]]
          return Value::of_bool(test(subject.text()));
        bool faulty = false;
        const bool found = any_text(subject, faulty, test);
        return verdict(found, faulty, context);
      });
}

constexpr std::array kTextTests{
    Function{"contains(text, part)", 2, 2, build_text_test<SubstringSet, has_part>},
    Function{"startsWith(text, prefix)", 2, 2, build_text_test<PrefixSet, has_affix<PrefixSet>>},
    Function{"endsWith(text, suffix)", 2, 2, build_text_test<SuffixSet, has_affix<SuffixSet>>},
    Function{"matches(text, regex)", 2, 2, build_text_test<RegexSet, has_match<RegexSet>>},
    Function{"glob(text, pattern)", 2, 2, build_text_test<GlobSet, has_match<GlobRegex>>},
    Function{"inCidr(ip, networks)", 2, 2, build_text_test<NetworkSet, is_in_network>},
    Function{"inDomain(name, domains)", 2, 2, build_text_test<DomainSet, is_in_domain>},
};

}  // namespace

std::span<const Function> text_test_functions() { return kTextTests; }

}  // namespace weir

#include "rete/alpha_estimates.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "rete/alpha_index.h"

namespace weir {
namespace {

using Kind = AlphaTest::Kind;
using Worth = AlphaEstimate::Worth;

/// A longer list stays in its one shared set, rather than be copied into an index.
constexpr std::size_t kMostIndexedKeys = 4096;
constexpr double kLikely = 0.9;
constexpr double kCostOfParsing = 1000;
constexpr double kEven = 0.5;

double chance_of_text(std::string_view text) {
  constexpr double kChanceOfByte = 0.5;
  constexpr double kLeast = 0.005;
  return std::max(std::pow(kChanceOfByte, text.size()), kLeast);
}

double chance_of_atom(const AlphaTest& test) {
  constexpr double kChanceOfKey = 0.01;
  constexpr double kChanceOfBound = 0.3;
  double sum = 0;
  switch (test.kind) {
    case Kind::range:
      return std::isinf(test.low) || std::isinf(test.high) ? kChanceOfBound : kChanceOfBound * kChanceOfBound;
    case Kind::substring:
    case Kind::fragment:
      for (const SearchLiteral& literal : test.literals->literals()) sum += chance_of_text(literal.text);
      return sum;
    case Kind::prefix:
    case Kind::suffix:
      for (const Value& affix : one_or_many(**test.constant)) sum += 2 * chance_of_text(affix.text());
      return sum;
    default:
      const Value& constant = **test.constant;
      if (constant.is_null() || constant.kind() == Value::Kind::boolean) return kEven;
      return kChanceOfKey * std::sqrt(AlphaIndex::key_count(test));
  }
}

AlphaEstimate estimate_atom(TestId id, const AlphaTests& all, const std::set<std::uint32_t>& read_by_types) {
  const AlphaTest& test = all.tests[id];
  const double chance = std::min(chance_of_atom(test), kLikely);
  const bool is_plain = test.kind == Kind::equal || test.kind == Kind::range;
  const double cost = is_plain ? 1 : test.kind == Kind::prefix || test.kind == Kind::suffix ? 2 : 6;
  if (AlphaIndex::key_count(test) > kMostIndexedKeys) return {chance, cost};
  AlphaEstimate atom{chance, cost, {id}, chance, AlphaIndex::is_exact(test.kind)};
  const bool is_equality = AlphaIndex::family(test.kind) == Kind::equal;
  const bool is_weak = test.kind == Kind::range || test.kind == Kind::fragment ||
                       (test.kind == Kind::equal && chance >= kEven);
  atom.worth = all.subjects[test.subject].parses_object ? Worth::costly
               : is_weak                                ? Worth::weak
                                                        : Worth::telling;
  const bool is_bare = all.subjects[test.subject].slot != AlphaSubject::kComputed;
  atom.is_gate =
      is_equality && atom.worth == Worth::telling && (is_bare || read_by_types.contains(test.subject));
  return atom;
}

AlphaEstimate estimate_all_of(const AlphaTest& test, const std::vector<AlphaEstimate>& earlier,
                              const std::vector<std::uint32_t>& uses) {
  AlphaEstimate all{.is_gate = true, .has_conjunction = has_conjunction(test.parts, earlier)};
  for (const TestId id : test.parts) {
    const AlphaEstimate& part = earlier[id];
    all.is_gate &= part.is_gate;
    all.cost += all.chance * part.cost;
    all.chance *= part.chance;
  }
  // Of two that look alike, the one that more rules name holds more often.
  const TestId best = std::ranges::min(test.parts, {}, [&](TestId id) {
    return std::tuple(earlier[id].worth, earlier[id].cover_chance, uses[id]);
  });
  all.worth = earlier[best].worth;
  all.cover = earlier[best].cover;
  all.cover_chance = earlier[best].cover_chance;
  return all;
}

AlphaEstimate estimate_any_of(const AlphaTest& test, const std::vector<AlphaEstimate>& earlier) {
  AlphaEstimate any{
      .chance = 0, .cover_chance = 0, .cover_is_exact = true, .worth = Worth::telling, .is_gate = true};
  for (const TestId id : test.parts) {
    const AlphaEstimate& part = earlier[id];
    any.cost += part.cost;
    any.chance = std::min(any.chance + part.chance, kLikely);
    any.cover_chance = std::min(any.cover_chance + part.cover_chance, kLikely);
    any.cover.insert(any.cover.end(), part.cover.begin(), part.cover.end());
    any.cover_is_exact = any.cover_is_exact && part.cover_is_exact;
    any.worth = std::max(any.worth, part.worth);
    any.is_gate &= part.is_gate;
    any.has_conjunction |= part.has_conjunction;
  }
  return any.worth != Worth::none ? any : AlphaEstimate{any.chance, any.cost};
}

std::vector<std::uint32_t> count_uses(const AlphaTests& all) {
  std::vector<std::uint32_t> uses(all.tests.size());
  for (const std::vector<TestId>& filter : all.filters) {
    for (const TestId id : filter) ++uses[id];
  }
  return uses;
}

void add_subjects(const AlphaTests& all, TestId id, std::set<std::uint32_t>& subjects) {
  if (all.tests[id].is_indexable()) subjects.insert(all.tests[id].subject);
  for (const TestId part : all.tests[id].parts) add_subjects(all, part, subjects);
}

}  // namespace

bool has_conjunction(std::span<const TestId> parts, std::span<const AlphaEstimate> estimates) {
  return std::ranges::count_if(parts, [&](TestId id) { return estimates[id].is_telling(); }) > 1 ||
         std::ranges::any_of(parts, [&](TestId id) { return estimates[id].has_conjunction; });
}

std::vector<AlphaEstimate> estimate_alpha_tests(const AlphaTests& all, std::size_t types) {
  constexpr double kCostOfUnknown = 20;
  std::set<TestId> of_types;
  for (const std::vector<TestId>& filter : std::span(all.filters).first(types))
    of_types.insert(filter.begin(), filter.end());
  std::set<std::uint32_t> read_by_types;
  for (const TestId id : of_types) add_subjects(all, id, read_by_types);

  const std::vector<std::uint32_t> uses = count_uses(all);
  std::vector<AlphaEstimate> estimates;
  for (TestId id = 0; id < all.tests.size(); ++id) {
    const AlphaTest& test = all.tests[id];
    if (test.is_indexable()) {
      estimates.push_back(estimate_atom(id, all, read_by_types));
    } else if (test.kind == Kind::all_of) {
      estimates.push_back(estimate_all_of(test, estimates, uses));
    } else if (test.kind == Kind::any_of) {
      estimates.push_back(estimate_any_of(test, estimates));
    } else if (test.kind == Kind::negation) {
      estimates.push_back({kLikely, estimates[test.parts[0]].cost});
    } else {
      estimates.push_back({kEven, kCostOfUnknown});
    }
    if (test.kind <= Kind::on_subject && all.subjects[test.subject].parses_object)
      estimates.back().cost += kCostOfParsing;
    estimates.back().is_gate |= of_types.contains(id);
  }
  return estimates;
}

}  // namespace weir

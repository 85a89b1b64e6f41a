#include "rete/alpha_estimates.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "rete/alpha_index.h"

namespace weir {
namespace {

using Kind = AlphaTest::Kind;

/// A longer list stays in its one shared set, rather than be copied into an index.
constexpr std::size_t kMostIndexedKeys = 4096;
constexpr double kLikely = 0.9;
constexpr double kEven = 0.5;

double chance_of_text(std::string_view text) {
  constexpr double kChanceOfByte = 0.5;
  constexpr double kLeast = 0.005;
  return std::max(std::pow(kChanceOfByte, text.size()), kLeast);
}

double chance_of_atom(const AlphaTest& test, const std::vector<AlphaSubject>& subjects) {
  constexpr double kChanceOfKey = 0.01;
  constexpr double kChanceOfBound = 0.3;
  double sum = 0;
  switch (test.kind) {
    case Kind::range:
      return std::isinf(test.low) || std::isinf(test.high) ? kChanceOfBound : kChanceOfBound * kChanceOfBound;
    case Kind::substring:
      for (const std::uint32_t literal : test.literals)
        sum += chance_of_text(subjects[test.subject].substrings.literal(literal).text);
      return sum;
    case Kind::fragment:
      for (std::uint32_t i = 0; i < test.fragments->size(); ++i)
        sum += chance_of_text(test.fragments->literal(i).text);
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
  const double chance = std::min(chance_of_atom(test, all.subjects), kLikely);
  const bool is_plain = test.kind == Kind::equal || test.kind == Kind::range;
  const double cost = is_plain ? 1 : test.kind == Kind::prefix || test.kind == Kind::suffix ? 2 : 6;
  if (AlphaIndex::key_count(test) > kMostIndexedKeys) return {chance, cost};
  AlphaEstimate atom{chance, cost, {id}, chance, test.kind != Kind::range};
  const bool is_equality = AlphaIndex::family(test.kind) == Kind::equal;
  atom.is_weak = test.kind == Kind::range || test.kind == Kind::fragment ||
                 (test.kind == Kind::equal && chance >= kEven);
  const bool is_bare = all.subjects[test.subject].slot != AlphaSubject::kComputed;
  atom.is_gate = is_equality && !atom.is_weak && (is_bare || read_by_types.contains(test.subject));
  return atom;
}

AlphaEstimate estimate_all_of(const AlphaTest& test, const std::vector<AlphaEstimate>& earlier) {
  AlphaEstimate all{
      .is_weak = true, .is_gate = true, .has_conjunction = has_conjunction(test.parts, earlier)};
  for (const TestId id : test.parts) {
    const AlphaEstimate& part = earlier[id];
    all.is_weak &= part.cover.empty() || part.is_weak;
    all.is_gate &= part.is_gate;
    all.cost += all.chance * part.cost;
    all.chance *= part.chance;
    if (!part.cover.empty() && part.cover_chance < all.cover_chance) {
      all.cover = part.cover;
      all.cover_chance = part.cover_chance;
    }
  }
  return all;
}

AlphaEstimate estimate_any_of(const AlphaTest& test, const std::vector<AlphaEstimate>& earlier) {
  AlphaEstimate any{.chance = 0, .cover_chance = 0, .cover_is_exact = true, .is_gate = true};
  bool covered = true;
  for (const TestId id : test.parts) {
    const AlphaEstimate& part = earlier[id];
    any.cost += part.cost;
    any.chance = std::min(any.chance + part.chance, kLikely);
    any.cover_chance = std::min(any.cover_chance + part.cover_chance, kLikely);
    any.cover.insert(any.cover.end(), part.cover.begin(), part.cover.end());
    any.cover_is_exact = any.cover_is_exact && part.cover_is_exact;
    any.is_weak |= part.is_weak;
    any.is_gate &= part.is_gate;
    any.has_conjunction |= part.has_conjunction;
    covered = covered && !part.cover.empty();
  }
  return covered ? any : AlphaEstimate{any.chance, any.cost};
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

  std::vector<AlphaEstimate> estimates;
  for (TestId id = 0; id < all.tests.size(); ++id) {
    const AlphaTest& test = all.tests[id];
    if (test.is_indexable()) {
      estimates.push_back(estimate_atom(id, all, read_by_types));
    } else if (test.kind == Kind::all_of) {
      estimates.push_back(estimate_all_of(test, estimates));
    } else if (test.kind == Kind::any_of) {
      estimates.push_back(estimate_any_of(test, estimates));
    } else if (test.kind == Kind::negation) {
      estimates.push_back({kLikely, estimates[test.parts[0]].cost});
    } else {
      estimates.push_back({kEven, kCostOfUnknown});
    }
    estimates.back().is_gate |= of_types.contains(id);
  }
  return estimates;
}

}  // namespace weir

#include "rete/alpha_program.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>

#include "rete/alpha_estimates.h"

namespace weir {
namespace {

using Kind = AlphaTest::Kind;
using Do = AlphaStep::Do;

/// Fewer tests than this are compared one by one.
constexpr std::size_t kFewestIndexed = 4;
/// A test with more keys than this is copied into only so many indexes; elsewhere it is tried as it is.
constexpr std::size_t kFewKeys = 16;
constexpr std::uint32_t kMostCopies = 4;
/// Deeper than this, each filter has its remaining tests to itself.
constexpr int kMostSplits = 24;
// In the units of AlphaEstimate::cost.
constexpr double kCostOfSearch = 4;
constexpr double kCostOfEntering = 10;

class AlphaPlanner {
 public:
  explicit AlphaPlanner(const AlphaTests& tests)
      : tests_(tests),
        estimates_(estimate_alpha_tests(tests)),
        untried_(tests.filters),
        copies_(tests.tests.size()) {
    program_.descriptions.resize(untried_.size());
  }

  AlphaProgram plan() && {
    Filters all;
    for (auto& tests : untried_) {
      std::ranges::stable_sort(tests, {}, [&](TestId id) { return rank(id); });
      all.push_back(static_cast<std::uint32_t>(all.size()));
    }
    Block root;
    add_node(all, root, 0);
    program_.root = finish(root);
    return std::move(program_);
  }

 private:
  using Filters = std::vector<std::uint32_t>;
  using Block = std::vector<AlphaStep>;
  /// The tests that can share an index.
  using Family = std::pair<std::uint32_t, Kind>;
  struct Search {
    std::vector<AlphaIndex::Entry> entries;
    Filters filters;
  };

  /// Tests that are cheap and likely to fail come first.
  double rank(TestId id) const { return estimates_[id].cost / (1 - estimates_[id].chance + 1e-3); }

  Family family(TestId id) const {
    return {tests_.tests[id].subject, AlphaIndex::family(tests_.tests[id].kind)};
  }

  std::vector<Family> families(TestId id) const {
    std::vector<Family> result;
    for (const TestId atom : estimates_[id].cover) {
      if (std::ranges::find(result, family(atom)) == result.end()) result.push_back(family(atom));
    }
    return result;
  }

  bool may_index(TestId id) const {
    const auto may_copy = [&](TestId atom) {
      return copies_[atom] < kMostCopies || AlphaIndex::key_count(tests_.tests[atom]) <= kFewKeys;
    };
    return !estimates_[id].cover.empty() && std::ranges::all_of(estimates_[id].cover, may_copy);
  }

  /// Each filter goes on by the test that costs least for each of the filters that would share in it.
  std::map<TestId, Filters> split(const Filters& filters) {
    absl::flat_hash_map<TestId, double> users;
    for (const std::uint32_t filter : filters) {
      for (const TestId id : untried_[filter]) ++users[id];
    }
    absl::flat_hash_map<Family, double> family_users;
    for (const auto& [id, count] : users) {
      for (const Family& one : families(id)) family_users[one] += count;
    }
    absl::flat_hash_map<TestId, double> costs;
    for (const auto& [id, count] : users) {
      const AlphaEstimate& estimate = estimates_[id];
      double cost = (estimate.cost + estimate.chance * kCostOfEntering) / count;
      if (may_index(id)) {
        double indexed = estimate.cover_chance * (kCostOfEntering + estimate.cost) / count;
        for (const Family& one : families(id)) indexed += kCostOfSearch / family_users[one];
        cost = std::min(cost, indexed);
      }
      costs[id] = cost;
    }

    std::map<TestId, Filters> branches;
    for (const std::uint32_t filter : filters) {
      std::vector<TestId>& untried = untried_[filter];
      const auto best = std::ranges::min_element(untried, {}, [&](TestId id) { return costs[id]; });
      branches[*best].push_back(filter);
      untried.erase(best);
    }
    return branches;
  }

  void add_node(Filters filters, Block& block, int splits) {
    const bool is_leaf = filters.size() == 1 || splits == kMostSplits;
    std::erase_if(filters, [&](std::uint32_t filter) {
      if (!is_leaf && !untried_[filter].empty()) return false;
      add_chain(filter, block);
      return true;
    });
    const std::map<TestId, Filters> branches = split(filters);
    std::map<Family, std::size_t> sizes;
    for (const auto& [id, members] : branches) {
      if (!may_index(id)) continue;
      for (const TestId atom : estimates_[id].cover) ++sizes[family(atom)];
    }

    std::map<Family, Search> searches;
    for (const auto& [id, members] : branches) {
      const auto is_large = [&](const Family& one) { return sizes[one] >= kFewestIndexed; };
      if (may_index(id) && std::ranges::any_of(families(id), is_large)) {
        add_indexed_branch(id, members, searches, splits + 1);
      } else {
        add_tested_branch(id, members, block, splits + 1);
      }
    }
    for (auto& [one, search] : searches) {
      block.push_back({.action = Do::search,
                       .id = static_cast<std::uint32_t>(program_.indexes.size()),
                       .slot = tests_.subjects[one.first].slot,
                       .subject = one.first,
                       .dependents = add_dependents(std::move(search.filters))});
      program_.indexes.push_back(AlphaIndex::make(search.entries));
    }
  }

  void add_chain(std::uint32_t filter, Block& block) {
    const std::vector<TestId>& untried = untried_[filter];
    const std::uint32_t dependents = untried.empty() ? 0 : add_dependents({filter});
    for (std::size_t i = 0; i < untried.size(); ++i) {
      block.push_back(test_step(untried[i], dependents));
      block.back().size = static_cast<std::uint32_t>(untried.size() - i + 1);
    }
    block.push_back({.action = Do::pass, .id = filter});
  }

  void add_tested_branch(TestId id, const Filters& filters, Block& block, int splits) {
    const std::size_t start = block.size();
    block.push_back(test_step(id, add_dependents(filters)));
    add_node(filters, block, splits);
    block[start].size = static_cast<std::uint32_t>(block.size() - start);
  }

  void add_indexed_branch(TestId id, const Filters& filters, std::map<Family, Search>& searches, int splits) {
    std::string description;
    for (const Family& one : families(id)) {
      if (!description.empty()) description += " or ";
      description.append(AlphaIndex::method(one.second)).append(" ").append(tests_.subjects[one.first].name);
      std::ranges::copy(filters, std::back_inserter(searches[one].filters));
    }
    for (const std::uint32_t filter : filters) {
      std::string& so_far = program_.descriptions[filter];
      so_far.append(so_far.empty() ? "" : ", ").append(description);
    }

    Block block;
    if (estimates_[id].cover_is_exact) {
      add_node(filters, block, splits);
    } else {
      add_tested_branch(id, filters, block, splits);
    }
    const std::uint32_t start = finish(block);
    for (const TestId atom : estimates_[id].cover) {
      searches[family(atom)].entries.push_back({&tests_.tests[atom], start});
      ++copies_[atom];
    }
  }

  AlphaStep test_step(TestId id, std::uint32_t dependents) const {
    AlphaStep step{.action = Do::test, .id = id, .dependents = dependents};
    if (tests_.tests[id].kind == Kind::negation) {
      step.negated = true;
      step.id = tests_.tests[id].parts[0];
    }
    const AlphaTest& test = tests_.tests[step.id];
    if (!test.is_indexable() || tests_.subjects[test.subject].slot == AlphaSubject::kComputed) return step;
    step.slot = tests_.subjects[test.subject].slot;
    if (test.kind == Kind::range) {
      step.action = Do::range;
      step.low = test.low;
      step.high = test.high;
    } else if (test.kind == Kind::equal) {
      step.action = Do::equal;
      step.constant = **test.constant;
    } else if ((test.kind == Kind::prefix || test.kind == Kind::suffix) && (**test.constant).is_text()) {
      step.action = test.kind == Kind::prefix ? Do::prefix : Do::suffix;
      step.constant = **test.constant;
    }
    return step;
  }

  std::uint32_t add_dependents(Filters filters) {
    program_.dependents.push_back(std::move(filters));
    return static_cast<std::uint32_t>(program_.dependents.size() - 1);
  }

  /// Gives where the block starts.
  std::uint32_t finish(const Block& block) {
    const auto start = static_cast<std::uint32_t>(program_.steps.size());
    program_.steps.insert(program_.steps.end(), block.begin(), block.end());
    program_.steps.emplace_back();
    return start;
  }

  const AlphaTests& tests_;
  std::vector<AlphaEstimate> estimates_;
  std::vector<std::vector<TestId>> untried_;  ///< For each filter, the tests that are not yet in the tree.
  std::vector<std::uint32_t> copies_;         ///< For each test, how often it was added to an index.
  AlphaProgram program_;
};

}  // namespace

AlphaProgram plan_alpha_program(const AlphaTests& tests) { return AlphaPlanner(tests).plan(); }

}  // namespace weir

#include "rete/alpha_program.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "rete/alpha_estimates.h"

namespace weir {
namespace {

using Kind = AlphaTest::Kind;
using Do = AlphaStep::Do;

/// A test with more keys than this is copied into only so many indexes; elsewhere it is tried as it is.
constexpr std::size_t kFewKeys = 16;
constexpr std::uint32_t kMostCopies = 4;
/// Deeper than this, each filter has its remaining tests to itself.
constexpr int kMostSplits = 24;
/// So many filters that join tests on text are worth a sieve.
constexpr std::ptrdiff_t kFewestSifted = 4;
// In the units of AlphaEstimate::cost.
constexpr double kCostOfEntering = 10;
constexpr double kCostOfRest = 20;  ///< Of all that lies below a node, were it all tried.

double cost_of_search(Kind family) { return family == Kind::equal ? 4 : 16; }

/// Fewer tests than this are tried one by one.
std::size_t fewest_indexed(Kind family) {
  return family == Kind::prefix || family == Kind::suffix || family == Kind::range ? 8 : 4;
}

class AlphaPlanner {
 public:
  AlphaPlanner(const AlphaTests& tests, std::size_t types)
      : tests_(tests),
        estimates_(estimate_alpha_tests(tests, types)),
        untried_(tests.filters),
        copies_(tests.tests.size()) {
    program_.descriptions.resize(untried_.size());
  }

  AlphaProgram plan() && {
    Filters all;
    for (auto& tests : untried_) {
      std::ranges::sort(tests, {}, [&](TestId id) { return std::pair(rank(id), id); });
      all.push_back(static_cast<std::uint32_t>(all.size()));
    }
    Block root;
    add_node(all, root, 0);
    program_.root = finish(root);
    program_.sieve.finish();
    return std::move(program_);
  }

 private:
  using Filters = std::vector<std::uint32_t>;
  using Block = std::vector<AlphaStep>;
  using Family = AlphaFamily;
  struct FamilyUse {
    double tests = 0;
    double filters = 0;
  };
  struct Search {
    std::vector<AlphaIndex::Entry> entries;
    Filters filters;
  };

  /// Tests that are cheap and likely to fail come first.
  double rank(TestId id) const {
    const AlphaEstimate& estimate = estimates_[id];
    return (estimate.cost + estimate.chance * kCostOfEntering) / (1 - estimate.chance);
  }

  Family family(TestId id) const { return family_of(tests_.tests[id]); }

  std::vector<Family> families(TestId id) const {
    std::vector<Family> result;
    for (const TestId atom : estimates_[id].cover) {
      if (!std::ranges::contains(result, family(atom))) result.push_back(family(atom));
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
  std::map<TestId, Filters> split(const Filters& filters, bool gates_first) {
    absl::flat_hash_map<TestId, double> users;
    for (const std::uint32_t filter : filters) {
      for (const TestId id : untried_[filter]) ++users[id];
    }
    absl::flat_hash_map<Family, FamilyUse> uses;
    for (const auto& [id, count] : users) {
      for (const Family& one : families(id)) {
        ++uses[one].tests;
        uses[one].filters += count;
      }
    }
    absl::flat_hash_map<TestId, double> costs;
    for (const auto& [id, count] : users) {
      const AlphaEstimate& estimate = estimates_[id];
      // Rules tend to name the values that occur, so of few alternatives each is likely.
      double share = 0;
      double searches = 0;
      for (const Family& one : families(id)) {
        share = std::max(share, 1 / uses[one].tests);
        searches += cost_of_search(one.second) / uses[one].filters;
      }
      const double tried = (estimate.cost + std::max(estimate.chance, share) * kCostOfEntering) / count;
      const double entered = kCostOfEntering + (estimate.cover_is_exact ? 0 : estimate.cost);
      const double indexed = searches + std::max(estimate.cover_chance, share) * entered / count;
      const auto all = static_cast<double>(filters.size());
      const bool is_common_and_cheap = count == all && estimate.cost == 1;
      costs[id] = is_common_and_cheap
                      ? 0
                      : (may_index(id) ? std::min(tried, indexed) : tried) + share * kCostOfRest / all;
    }

    std::map<TestId, Filters> branches;
    for (const std::uint32_t filter : filters) {
      std::vector<TestId>& untried = untried_[filter];
      const bool has_telling =
          std::ranges::any_of(untried, [&](TestId id) { return estimates_[id].is_telling(); });
      const auto best = std::ranges::min_element(untried, {}, [&](TestId id) {
        const AlphaEstimate& estimate = estimates_[id];
        // However many share a fragment or a regex, it would spare them little.
        return std::tuple(gates_first && !estimate.is_gate,
                          has_telling && estimate.worth != AlphaEstimate::Worth::telling && estimate.cost > 1,
                          costs[id]);
      });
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
    const auto joins = [&](std::uint32_t filter) { return has_conjunction(untried_[filter], estimates_); };
    const bool wants_sieve = std::ranges::count_if(filters, joins) >= kFewestSifted;
    if (wants_sieve) add_sieve(filters, block);
    const std::size_t start = block.size();
    const std::optional<AlphaStep> bounds = common_bounds(filters);
    const std::map<TestId, Filters> branches = split(filters, wants_sieve);
    const bool has_bounds = branches.size() > 1 && bounds;
    if (has_bounds) block.push_back(*bounds);
    add_branches(branches, block, splits);
    if (has_bounds) block[start].size = static_cast<std::uint32_t>(block.size() - start);
  }

  /// Takes the filters that it can find, but for those that a gate still spares most facts.
  void add_sieve(Filters& filters, Block& block) {
    const auto stays = [&](std::uint32_t filter) {
      return std::ranges::any_of(untried_[filter], [&](TestId id) { return estimates_[id].is_gate; }) ||
             std::ranges::all_of(untried_[filter], [&](TestId id) { return estimates_[id].cover.empty(); });
    };
    const auto taken = std::ranges::stable_partition(filters, stays);
    if (taken.empty()) return;
    std::vector<std::vector<TestId>> conjunctions;
    for (const std::uint32_t filter : taken) conjunctions.push_back(untried_[filter]);
    const SieveLookups lookups(tests_, estimates_, conjunctions);

    AlphaSieve::Inputs inputs;
    std::map<Family, Search> searches;
    for (const std::uint32_t filter : taken) {
      const AlphaSieve::Added added = program_.sieve.add(untried_[filter], tests_, lookups, inputs);
      std::set<Family> used;
      for (const TestId atom : added.atoms) used.insert(family(atom));
      note_search(used, " with ", {filter}, searches);
      Block chain;
      add_chain(filter, chain);
      program_.sieve.lead(added.term, finish(chain));
    }
    filters.erase(taken.begin(), taken.end());
    for (const auto& [atom, input] : inputs)
      searches[family(atom)].entries.push_back({&tests_.tests[atom], input});
    add_searches(Do::gather, searches, block);
    block.push_back({.action = Do::sift});
  }

  /// If every filter has a range on the same field, one step that spans them all.
  std::optional<AlphaStep> common_bounds(const Filters& filters) const {
    std::map<std::uint32_t, std::pair<std::size_t, AlphaStep>> by_slot;
    std::map<std::uint32_t, std::uint32_t> last_user;  // From 1.
    for (const std::uint32_t filter : filters) {
      for (const TestId id : untried_[filter]) {
        const AlphaStep range = test_step(id, 0);
        if (range.action != Do::range || range.negated) continue;
        auto& [count, bounds] = by_slot.try_emplace(range.slot, 0, range).first->second;
        if (std::exchange(last_user[range.slot], filter + 1) != filter + 1) ++count;
        bounds.action = Do::bounds;
        bounds.low = std::min(bounds.low, range.low);
        bounds.high = std::max(bounds.high, range.high);
      }
    }
    for (const auto& [slot, use] : by_slot) {
      const auto& [count, bounds] = use;
      if (count == filters.size() && (std::isfinite(bounds.low) || std::isfinite(bounds.high))) return bounds;
    }
    return std::nullopt;
  }

  void add_branches(const std::map<TestId, Filters>& branches, Block& block, int splits) {
    std::map<Family, std::size_t> sizes;
    for (const auto& [id, members] : branches) {
      if (!may_index(id)) continue;
      for (const TestId atom : estimates_[id].cover) ++sizes[family(atom)];
    }

    std::map<Family, Search> searches;
    for (const auto& [id, members] : branches) {
      const auto is_large = [&](const Family& one) { return sizes[one] >= fewest_indexed(one.second); };
      if (may_index(id) && std::ranges::any_of(families(id), is_large)) {
        add_indexed_branch(id, members, searches, splits + 1);
      } else {
        add_tested_branch(id, members, block, splits + 1);
      }
    }
    add_searches(Do::search, searches, block);
  }

  void add_searches(Do action, std::map<Family, Search>& searches, Block& block) {
    for (auto& [one, search] : searches) {
      block.push_back({.action = action,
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

  /// Notes that these filters are found through these families' indexes.
  void note_search(const auto& used, std::string_view separator, const Filters& filters,
                   std::map<Family, Search>& searches) {
    std::string description;
    for (const Family& one : used) {
      if (!description.empty()) description += separator;
      description.append(AlphaIndex::method(one.second)).append(" ").append(tests_.subjects[one.first].name);
      std::ranges::copy(filters, std::back_inserter(searches[one].filters));
    }
    for (const std::uint32_t filter : filters) {
      std::string& so_far = program_.descriptions[filter];
      so_far.append(so_far.empty() ? "" : ", ").append(description);
    }
  }

  void add_indexed_branch(TestId id, const Filters& filters, std::map<Family, Search>& searches, int splits) {
    note_search(families(id), " or ", filters, searches);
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
    } else if ((test.kind == Kind::prefix || test.kind == Kind::suffix) && test.text.is_text()) {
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

AlphaProgram plan_alpha_program(const AlphaTests& tests, std::size_t types) {
  return AlphaPlanner(tests, types).plan();
}

}  // namespace weir

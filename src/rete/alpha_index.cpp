#include "rete/alpha_index.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <tuple>

#include "core/equality.h"
#include "core/json.h"
#include "core/number.h"
#include "expr/domain_set.h"
#include "expr/network_set.h"
#include "rete/alpha_affixes.h"
#include "rete/alpha_intervals.h"

namespace weir {
namespace {

using Kind = AlphaTest::Kind;
using Entries = std::span<const AlphaIndex::Entry>;

/// A hash map from a key to its targets, the first of which needs no second memory access.
template <class Key, class Hash = boost::hash<Key>, class Equal = std::equal_to<Key>>
class TargetMap {
 public:
  void add(const Key& key, std::uint32_t target) {
    const auto [entry, is_new] = heads_.try_emplace(key, Link{target});
    if (is_new || entry->second.target == target) return;
    links_.push_back(entry->second);
    entry->second = {target, static_cast<std::uint32_t>(links_.size())};
  }

  void find(const Key& key, MarkSet& targets) const {
    const auto entry = heads_.find(key);
    if (entry == heads_.end()) return;
    for (Link link = entry->second;; link = links_[link.next - 1]) {
      targets.add(link.target);
      if (link.next == 0) return;
    }
  }

 private:
  struct Link {
    std::uint32_t target = 0;
    std::uint32_t next = 0;  ///< From 1.
  };

  boost::unordered_flat_map<Key, Link, Hash, Equal> heads_;
  std::vector<Link> links_;
};

struct MixedValueHash : ValueHash {
  using is_avalanching = void;
};

class ConstantIndex : public AlphaIndex {
 public:
  explicit ConstantIndex(Entries entries) {
    for (const auto& [test, target] : entries) {
      const Value& constant = **test->constant;
      for (const Value& key : test->kind == Kind::among ? constant.list() : std::span(&constant, 1)) {
        constants_.add(key, target);
        sizes_ |= key.is_text() ? size_bit(key.text()) : kSizesOfIntegers;
      }
    }
  }

 protected:
  static constexpr std::uint64_t kSizesOfIntegers = (1U << 21) - 1;
  static std::uint64_t size_bit(std::string_view text) {
    return 1ULL << std::min<std::size_t>(text.size(), 63);
  }

  [[gnu::noinline]] void find_each(std::span<const Value> values, MarkSet& targets) const {
    for (const Value& value : values) {
      if (!value.is_null()) constants_.find(value, targets);
    }
  }

  TargetMap<Value, MixedValueHash, ValueEqual> constants_;
  std::uint64_t sizes_ = 0;  ///< Of the texts that may equal a constant. Others need not be hashed.
};

class EqualityIndex final : public ConstantIndex {
 public:
  using ConstantIndex::ConstantIndex;

  [[gnu::flatten]] void find(const Value& subject, AlphaExaminer& /*examiner*/,
                             MarkSet& targets) const override {
    if (subject.is_text() && (sizes_ & size_bit(subject.text())) == 0) return;
    constants_.find(subject, targets);
    if (subject.is_list()) [[unlikely]]
      find_each(subject.list(), targets);
  }
};

class HolderIndex final : public ConstantIndex {
 public:
  using ConstantIndex::ConstantIndex;

  void find(const Value& subject, AlphaExaminer& examiner, MarkSet& targets) const override {
    const Value holder = expand(subject, *examiner.context().arena);
    if (holder.is_list()) {
      find_each(holder.list(), targets);
    } else if (holder.kind() == Value::Kind::map) {
      for (const Member& member : holder.map()) find_each({&member.key, 1}, targets);
    } else if (!holder.is_null()) {
      ++examiner.context().errors;
    }
  }
};

class RangeIndex final : public AlphaIndex {
 public:
  explicit RangeIndex(Entries entries) : ranges_(intervals(entries)) {}

  void find(const Value& subject, AlphaExaminer& examiner, MarkSet& targets) const override {
    if (const Value number = to_number(subject); !number.is_null()) {
      ranges_.find(to_real(number), [&](std::uint32_t target) { targets.add(target); });
    } else if (!subject.is_null()) {
      ++examiner.context().errors;
    }
  }

 private:
  static std::vector<IntervalList<double>::Interval> intervals(Entries entries) {
    std::vector<IntervalList<double>::Interval> result;
    for (const auto& [test, target] : entries) result.push_back({test->low, test->high, target});
    return result;
  }

  IntervalList<double> ranges_;
};

class NetworkIndex final : public AlphaIndex {
 public:
  explicit NetworkIndex(Entries entries) : networks_(intervals(entries)) {}

  void find(const Value& subject, AlphaExaminer& examiner, MarkSet& targets) const override {
    examiner.for_each_text(subject, [&](std::string_view text) {
      if (const auto address = parse_ip_address(text))
        networks_.find(*address, [&](std::uint32_t target) { targets.add(target); });
    });
  }

 private:
  static std::vector<IntervalList<IpAddress>::Interval> intervals(Entries entries) {
    std::vector<IntervalList<IpAddress>::Interval> result;
    for (const auto& [test, target] : entries) {
      for (const auto& [first, last] : test->constant->prepared<NetworkSet>().ranges())
        result.push_back({first, last, target});
    }
    return result;
  }

  IntervalList<IpAddress> networks_;
};

class DomainIndex final : public AlphaIndex {
 public:
  explicit DomainIndex(Entries entries) {
    for (const auto& [test, target] : entries) {
      for (const std::string_view domain : test->constant->prepared<DomainSet>().domains()) {
        domains_.add(domain, target);
        longest_ = std::max(longest_, domain.size());
      }
    }
  }

  void find(const Value& subject, AlphaExaminer& examiner, MarkSet& targets) const override {
    examiner.for_each_text(subject, [&](std::string_view text) {
      any_domain_suffix(normalize_domain(text, *examiner.context().arena), [&](std::string_view suffix) {
        if (suffix.size() <= longest_) domains_.find(suffix, targets);
        return false;
      });
    });
  }

 private:
  TargetMap<std::string_view, std::hash<std::string_view>> domains_;
  std::size_t longest_ = 0;
};

class AffixIndex final : public AlphaIndex {
 public:
  explicit AffixIndex(Entries entries)
      : trie_(entries[0].test->kind == Kind::prefix ? AffixTrie::Side::start : AffixTrie::Side::end,
              affixes(entries)) {}

  void find(const Value& subject, AlphaExaminer& examiner, MarkSet& targets) const override {
    examiner.for_each_text(subject, [&](std::string_view text) {
      trie_.find(text, [&](std::uint32_t target) { targets.add(target); });
    });
  }

 private:
  static std::vector<AffixTrie::Entry> affixes(Entries entries) {
    std::vector<AffixTrie::Entry> result;
    for (const auto& [test, target] : entries) {
      for (const Value& affix : one_or_many(**test->constant))
        result.push_back({std::string(affix.text()), target});
    }
    return result;
  }

  AffixTrie trie_;
};

class SubstringIndex final : public AlphaIndex {
 public:
  explicit SubstringIndex(Entries entries) {
    std::vector<std::pair<const SearchLiteral*, std::uint32_t>> uses;
    for (const auto& [test, target] : entries) {
      for (const SearchLiteral& literal : test->literals->literals()) uses.emplace_back(&literal, target);
    }
    std::ranges::sort(uses, {}, [](const auto& use) { return std::tie(*use.first, use.second); });
    std::vector<SearchLiteral> literals;
    for (const auto& [literal, target] : uses) {
      if (literals.empty() || literals.back() != *literal) {
        literals.push_back(*literal);
        starts_.push_back(static_cast<std::uint32_t>(targets_.size()));
      }
      targets_.push_back(target);
    }
    starts_.push_back(static_cast<std::uint32_t>(targets_.size()));
    finder_ = SubstringFinder(std::move(literals));
  }

  void find(const Value& subject, AlphaExaminer& examiner, MarkSet& targets) const override {
    for (const std::uint32_t literal : examiner.search(finder_, subject).marked()) {
      for (std::uint32_t i = starts_[literal]; i < starts_[literal + 1]; ++i) targets.add(targets_[i]);
    }
  }

 private:
  SubstringFinder finder_;
  std::vector<std::uint32_t> starts_;  ///< For each literal, where its targets start.
  std::vector<std::uint32_t> targets_;
};

}  // namespace

std::string_view AlphaIndex::method(Kind kind) {
  switch (kind) {
    case Kind::holder:
      return "hash on the elements of";
    case Kind::range:
      return "range of";
    case Kind::prefix:
      return "prefix of";
    case Kind::suffix:
      return "suffix of";
    case Kind::substring:
      return "substring of";
    case Kind::fragment:
      return "short substring of";
    case Kind::network:
      return "network of";
    case Kind::domain:
      return "domain of";
    default:
      return "hash on";
  }
}

std::size_t AlphaIndex::key_count(const AlphaTest& test) {
  if (test.literals) return test.literals->literals().size();
  if (test.kind == Kind::equal || test.kind == Kind::holder || test.kind == Kind::range) return 1;
  return one_or_many(**test.constant).size();
}

std::unique_ptr<const AlphaIndex> AlphaIndex::make(Entries entries) {
  switch (entries[0].test->kind) {
    case Kind::holder:
      return std::make_unique<HolderIndex>(entries);
    case Kind::range:
      return std::make_unique<RangeIndex>(entries);
    case Kind::prefix:
    case Kind::suffix:
      return std::make_unique<AffixIndex>(entries);
    case Kind::substring:
    case Kind::fragment:
      return std::make_unique<SubstringIndex>(entries);
    case Kind::network:
      return std::make_unique<NetworkIndex>(entries);
    case Kind::domain:
      return std::make_unique<DomainIndex>(entries);
    default:
      return std::make_unique<EqualityIndex>(entries);
  }
}

}  // namespace weir

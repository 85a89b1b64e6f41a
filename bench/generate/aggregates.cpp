// Streams of payments, for aggregates and chains. A rule fires when its result plus the event's id is a
// multiple of 100: that is 1% of events at any size, and no result can be left uncomputed.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <span>

#include "stream.h"

namespace weir::bench {
namespace {

using Amounts = std::span<const Integer>;

constexpr Integer kUsers = 10'000;  // Fixed, so a longer stream has fuller windows.
constexpr Integer kCategories = 10;
constexpr std::array kKeyFields{"user", "card", "merchant", "terminal", "device"};
enum KeyField : std::uint8_t { kUser, kCard, kMerchant };

struct Payment {
  std::array<Integer, kKeyFields.size()> keys;
  Integer category;
  Integer amount;
  std::string text;
};

double real(auto number) { return static_cast<double>(number); }
double sum(Amounts amounts) { return real(std::reduce(amounts.begin(), amounts.end())); }
double mean(Amounts amounts) { return sum(amounts) / real(amounts.size()); }

double deviation(Amounts amounts) {
  const double middle = mean(amounts);
  double squares = 0;
  for (const Integer amount : amounts) squares += (real(amount) - middle) * (real(amount) - middle);
  return std::sqrt(squares / real(amounts.size()));
}

struct Aggregate {
  std::string rules;
  std::string_view compute;
  /// From the amounts oldest first, and in ascending order. For a list: how many of the newest it holds.
  double (*model)(Amounts by_age, Amounts sorted);
  bool is_list() const { return compute.starts_with("collect"); }
};

std::vector<Aggregate> aggregates() {
  return {
      {"count", "count()", [](Amounts all, Amounts) { return real(all.size()); }},
      {"count-if", "count(amount > 2500)",
       [](Amounts, Amounts sorted) { return real(sorted.end() - std::ranges::upper_bound(sorted, 2500)); }},
      {"sum", "sum(amount)", [](Amounts all, Amounts) { return sum(all); }},
      {"avg", "avg(amount)", [](Amounts all, Amounts) { return mean(all); }},
      {"stddev", "stddev(amount)", [](Amounts all, Amounts) { return deviation(all); }},
      {"min", "min(amount)", [](Amounts, Amounts sorted) { return real(sorted.front()); }},
      {"max", "max(amount)", [](Amounts, Amounts sorted) { return real(sorted.back()); }},
      {"oldest", "oldest(amount)", [](Amounts all, Amounts) { return real(all.front()); }},
      {"newest", "newest(amount)", [](Amounts all, Amounts) { return real(all.back()); }},
      {"distinct", "distinct(amount)",
       [](Amounts, Amounts sorted) {
         double count = 1;
         for (std::size_t i = 1; i < sorted.size(); ++i) count += sorted[i] != sorted[i - 1] ? 1 : 0;
         return count;
       }},
      {"percentile", "percentile(amount, 75)",
       [](Amounts, Amounts sorted) { return real(sorted[(sorted.size() * 3 + 3) / 4 - 1]); }},
      {"collect", "collect(amount)", [](Amounts all, Amounts) { return real(all.size()); }},
      {"collect-newest", "collect(amount, 5)",
       [](Amounts all, Amounts) { return std::min(5.0, real(all.size())); }},
  };
}

/// One rule set for each aggregate, over the user's last minute.
class EachAggregate {
 public:
  explicit EachAggregate(Stream& stream) {
    for (const Aggregate& aggregate : aggregates_) {
      // An `int` of a real that is whole but for rounding could go either way, hence the 0.001.
      stream.start_rules(aggregate.rules, "payment") << fmt::format(
          R"(  - name: {}
    when:
      - {{match: payment, as: p}}
      - {{aggregate: payment, where: user == p.user, last: 60s, compute: {{value: "{}"}}, as: w}}
      - test: ({} + p.id) % 100 == 0
    then: [{{emit: {{id: p.id, value: w.value}}}}]
)",
          aggregate.rules, aggregate.compute, aggregate.is_list() ? "size(w.value)" : "int(w.value + 0.001)");
    }
  }

  void see(Stream& stream, const Payment& payment) {
    std::vector<Integer> amounts;
    for (const auto& member : windows_.add(payment.keys[kUser], stream.now(), payment.amount)) {
      amounts.push_back(member.value);
    }
    std::vector<Integer> sorted = amounts;
    std::ranges::sort(sorted);
    for (const Aggregate& aggregate : aggregates_) {
      const double value = aggregate.model(amounts, sorted);
      const auto whole = static_cast<Integer>(value + 0.001);
      if ((whole + stream.id()) % 100 != 0) continue;
      const std::string text = aggregate.is_list()
                                   ? fmt::format("[{}]", fmt::join(Amounts(amounts).last(whole), ","))
                                   : fmt::format("{}", value);
      stream.expect(aggregate.rules, fmt::format(R"("id":{},"value":{})", stream.id(), text));
    }
  }

 private:
  std::vector<Aggregate> aggregates_ = aggregates();
  Windows windows_{kOneMinute};
};

/// A rule for each of 5 keys, 10 categories and 2 window lengths.
class HundredRules {
 public:
  explicit HundredRules(Stream& stream) {
    std::ostream& yaml = stream.start_rules("hundred-rules", "payment");
    for (std::size_t field = 0; field < kKeyFields.size(); ++field) {
      for (Integer category = 0; category < kCategories; ++category) {
        for (const Integer seconds : {20 + category, 50 + category}) {
          const std::string name = fmt::format("{}-{}s", kKeyFields[field], seconds);
          rules_.push_back({name, field, category, Windows(seconds * kOneSecond)});
          yaml << fmt::format(R"(  - name: {0}
    when:
      - {{match: payment, where: category == {2}, as: p}}
      - {{aggregate: payment, where: {1} == p.{1} && category == {2}, last: {3}s, compute: {{n: count()}}, as: w}}
      - test: (w.n + p.id) % 1000 == 0
    then: [{{emit: {{id: p.id, n: w.n}}}}]
)",
                              name, kKeyFields[field], category, seconds);
        }
      }
    }
  }

  void see(Stream& stream, const Payment& payment) {
    for (Rule& rule : rules_) {
      if (rule.category != payment.category) continue;
      const Integer count = std::ssize(rule.windows.add(payment.keys[rule.field], stream.now()));
      if ((count + stream.id()) % 1000 != 0) continue;
      stream.expect("hundred-rules", rule.name, stream.now(),
                    fmt::format(R"("id":{},"n":{})", stream.id(), count));
    }
  }

 private:
  struct Rule {
    std::string name;
    std::size_t field;
    Integer category;
    Windows windows;
  };
  std::vector<Rule> rules_;
};

/// The rule sets that are files in bench/rules.
class FixedRules {
 public:
  void see(Stream& stream, const Payment& payment) {
    stream.expect("all-fire", fmt::format(R"("id":{},"amount":{})", stream.id(), payment.amount));
    tumbling(stream, payment);
    if (by_card_.add(payment.keys[kCard], stream.now()).size() == 7) {
      stream.expect("state-window", fmt::format(R"("card":"{}","n":7)", key("car", payment.keys[kCard])));
    }
    chain(stream, payment);
    whole_facts(stream, payment);
  }

 private:
  void tumbling(Stream& stream, const Payment& payment) {
    constexpr Milliseconds kLength = 10 * kOneSecond;
    if (stream.now() >= window_end_) {
      for (const auto& [card, total] : totals_) {
        if (total % 100 != 0) continue;
        stream.expect("tumbling", "tumbling", window_end_,
                      fmt::format(R"("card":"{}","total":{})", key("car", card), total));
      }
      totals_.clear();
      window_end_ = (stream.now() / kLength + 1) * kLength;
    }
    totals_[payment.keys[kCard]] += payment.amount;
  }

  void chain(Stream& stream, const Payment& payment) {
    if ((std::ssize(spends_.add(payment.keys[kUser], stream.now())) + payment.amount) % 10 != 0) return;
    const Integer flags = std::ssize(flags_.add(payment.keys[kMerchant], stream.now()));
    if ((flags + stream.id()) % 10 == 0)
      stream.expect("chain", fmt::format(R"("id":{},"n":{})", stream.id(), flags));
  }

  void whole_facts(Stream& stream, const Payment& payment) {
    auto& [time, previous] = previous_of_user_[payment.keys[kUser]];
    if (stream.now() - time < kOneMinute && payment.amount > previous.amount + 4300) {
      stream.expect("whole-facts", fmt::format(R"("payment":{},"previous":{})", payment.text, previous.text));
    }
    time = stream.now();
    previous = payment;
  }

  Milliseconds window_end_ = 0;
  std::unordered_map<Integer, Integer> totals_;
  Windows by_card_{kOneMinute};
  Windows spends_{10 * kOneSecond};
  Windows flags_{kOneMinute};
  std::unordered_map<Integer, std::pair<Milliseconds, Payment>> previous_of_user_;
};

}  // namespace

void payments(Stream& stream) {
  EachAggregate each_aggregate(stream);
  HundredRules hundred_rules(stream);
  FixedRules fixed_rules;
  const std::array populations{kUsers, stream.events() / 10, Integer{2000}, stream.events() / 100,
                               stream.events() / 20};
  while (stream.next()) {
    Payment payment{.category = stream.below(kCategories), .amount = 1 + stream.below(5000)};
    std::string fields = fmt::format(R"("category":{},"amount":{})", payment.category, payment.amount);
    for (std::size_t i = 0; i < kKeyFields.size(); ++i) {
      const std::string_view field = kKeyFields[i];
      payment.keys[i] = stream.below(populations[i]);
      fields += fmt::format(R"(,"{}":"{}")", field, key(field.substr(0, 3), payment.keys[i]));
    }
    payment.text = stream.write("payment", fields);
    each_aggregate.see(stream, payment);
    hundred_rules.see(stream, payment);
    fixed_rules.see(stream, payment);
  }
}

void hot_key(Stream& stream) {
  // Kept up to date member by member: going over the hot user's window for each event would take hours.
  struct Window {
    std::deque<Windows::Member> members;
    std::map<Integer, Integer> copies_of_amount;
    Integer total = 0;
  };
  std::vector<Window> windows(kUsers);
  while (stream.next()) {
    const Integer user = stream.chance(0.5) ? 0 : stream.below(kUsers);
    const Integer amount = 1 + stream.below(100'000);
    stream.write("payment", fmt::format(R"("user":"{}","amount":{})", key("usr", user), amount));
    auto& [members, copies, total] = windows[user];
    members.push_back({stream.now(), amount});
    ++copies[amount];
    total += amount;
    for (; stream.now() - members.front().time >= kOneMinute; members.pop_front()) {
      const Integer leaving = members.front().value;
      total -= leaving;
      if (--copies[leaving] == 0) copies.erase(leaving);
    }
    const Integer largest = copies.rbegin()->first;
    if ((total + largest + std::ssize(copies) + stream.id()) % 100 != 0) continue;
    stream.expect("hot-key", fmt::format(R"("id":{},"total":{},"largest":{},"amounts":{})", stream.id(),
                                         total, largest, copies.size()));
  }
}

}  // namespace weir::bench

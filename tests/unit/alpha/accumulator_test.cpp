#include "rete/accumulator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <list>
#include <numeric>

#include "core/equality.h"
#include "core/number.h"
#include "samples.h"

namespace weir {
namespace {

using Removal = Accumulator::Removal;
using Function = AggregateFunction;

/// The function over a JSON list, as JSON, with a ! for each error.
std::string over(Function function, const std::string& list, double parameter = 0) {
  Arena arena;
  Context context{.arena = &arena};
  const auto accumulator = Accumulator::make(function, parameter, Removal::never);
  const Value values = parse_json(list, arena).value();
  std::uint64_t order = 0;
  for (const Value& value : values.list()) context.errors += accumulator->add(++order, value) ? 0 : 1;
  const std::string result = as_json(accumulator->result(context));
  return result + std::string(context.errors, '!');
}

TEST(Accumulator, SkipsNullsAndReportsWrongTypes) {
  EXPECT_EQ(over(Function::count, "[true, false, null, 1, true]"), "2!");
  EXPECT_EQ(over(Function::sum, R"([1, null, "2", "x", true])"), "3!!");
  EXPECT_EQ(over(Function::max, R"(["n/a", "10", 9, [99]])"), "10!");
  EXPECT_EQ(over(Function::min, R"(["pear", "apple", null])"), R"("apple")");
  EXPECT_EQ(over(Function::distinct, R"([7, 7.0, "7", "007", null])"), "2");
}

TEST(Accumulator, SumsExactly) {
  EXPECT_EQ(over(Function::sum, "[1e100, 0.5, -1e100]"), "0.5");
  EXPECT_EQ(over(Function::sum, "[18446744073709551615, 1, -2]"), "18446744073709551614");
  EXPECT_EQ(over(Function::sum, "[18446744073709551615, 1]"), "null!");
  EXPECT_EQ(over(Function::sum, "[1e308, 1e308]"), "null!");
}

TEST(Accumulator, LosesNoPrecisionInStddev) {
  EXPECT_EQ(std::stod(over(Function::stddev, "[0.1, 0.1, 0.1]")), 0);
  EXPECT_EQ(std::stod(over(Function::stddev, "[9007199254740993, 9007199254740994]")), 0.5);
  EXPECT_EQ(std::stod(over(Function::stddev, "[1e308, -1e308]")), 1e308);
  EXPECT_EQ(std::stod(over(Function::stddev, "[1e-300, -1e-300]")), 1e-300);
}

TEST(Accumulator, TakesTheNearestRank) {
  std::string thousand = "[1000";
  for (int i = 1; i < 1000; ++i) thousand += "," + std::to_string(i);
  for (const auto& [percent, rank] :
       {std::pair{0.0, "1"}, {1.1, "11"}, {99.9, "999"}, {99.91, "1000"}, {100, "1000"}})
    EXPECT_EQ(over(Function::percentile, thousand + "]", percent), rank);
}

TEST(Accumulator, GivesDurationsForDurations) {
  for (const auto& [function, seconds] :
       {std::pair{Function::sum, 4}, {Function::avg, 2}, {Function::max, 3}}) {
    Context context;
    const auto accumulator = Accumulator::make(function, 0, Removal::oldest_first);
    accumulator->add(1, Value::of_integer(5));
    accumulator->add(2, Value::of_duration(3 * kSecond));
    accumulator->add(3, Value::of_duration(kSecond));
    accumulator->remove(1, Value::of_integer(5));
    EXPECT_TRUE(accumulator->result(context).same_bits(Value::of_duration(seconds * kSecond)));
  }
}

constexpr int kPercent = 75;
constexpr std::size_t kCollected = 3;

/// The textbook formulas, which are exact enough for small multiples of a quarter.
Value naive_statistic(Function function, std::vector<double> numbers) {
  const double sum = std::accumulate(numbers.begin(), numbers.end(), 0.0);
  if (function == Function::sum) return Value::of_real(sum);
  if (numbers.empty()) return {};
  std::ranges::sort(numbers);
  const auto count = static_cast<double>(numbers.size());
  double squares = 0;
  for (const double number : numbers) squares += (number - sum / count) * (number - sum / count);
  if (function == Function::avg) return Value::of_real(sum / count);
  if (function == Function::stddev) return Value::of_real(std::sqrt(squares / count));
  if (function == Function::percentile)
    return Value::of_real(numbers[(numbers.size() * kPercent + 99) / 100 - 1]);
  return Value::of_real(function == Function::min ? numbers.front() : numbers.back());
}

/// `values` has no nulls. The result may point into it.
Value naive_result(Function function, const std::vector<Value>& values) {
  std::vector<double> numbers;
  std::vector<Value> different;
  for (const Value& value : values) {
    if (!to_number(value).is_null()) numbers.push_back(to_real(to_number(value)));
    if (std::ranges::none_of(different, [&](const Value& seen) { return equal(seen, value); }))
      different.push_back(value);
  }
  switch (function) {
    case Function::count:
      return Value::of_integer(std::ranges::count_if(values, &Value::is_true));
    case Function::distinct:
      return Value::of_unsigned(different.size());
    case Function::oldest:
      return values.empty() ? Value() : values.front();
    case Function::newest:
      return values.empty() ? Value() : values.back();
    case Function::collect:
      return Value::of_list(std::span(values).last(std::min(values.size(), kCollected)));
    default:
      return naive_statistic(function, numbers);
  }
}

struct Sample {
  std::uint64_t order;
  OwnedValue value;
};

/// Adds and removes members at random, and calls `check` with the result and the members after each change.
template <class Make, class Check>
void churn(Function function, Removal removal, const Make& make, const Check& check) {
  const double parameter = function == Function::percentile ? kPercent : kCollected;
  const auto accumulator = Accumulator::make(function, parameter, removal);
  Chooser choose(static_cast<unsigned>(function));
  std::list<Sample> members;
  for (std::uint64_t order = 1; order < 1000 && !testing::Test::HasFailure(); ++order) {
    SCOPED_TRACE(testing::Message() << "function " << int(function) << ", removal " << int(removal)
                                    << ", step " << order);
    Arena arena;
    if (choose.one_in(removal == Removal::never ? 20 : 200)) {
      accumulator->clear();
      members.clear();
    } else if (removal != Removal::never && !members.empty() &&
               choose.below(100) < (order / 50 % 2 == 0 ? 25 : 70)) {
      const std::size_t place = removal == Removal::any_order ? choose.below(members.size()) : 0;
      const auto leaving = std::next(members.begin(), static_cast<std::ptrdiff_t>(place));
      accumulator->remove(leaving->order, *leaving->value);
      members.erase(leaving);
    } else {
      const std::string json = make(choose);
      members.push_back({order, OwnedValue(parse_json(json, arena).value())});
      accumulator->add(order, *members.back().value);
    }
    Context context{.arena = &arena};
    check(accumulator->result(context), members, *Accumulator::make(function, parameter, Removal::never));
  }
}

template <class Make, class Check>
void churn_each(const Make& make, const Check& check) {
  for (int number = 0; number <= static_cast<int>(Function::percentile); ++number) {
    const auto function = static_cast<Function>(number);
    for (const Removal removal : {Removal::never, Removal::oldest_first, Removal::any_order})
      churn(function, removal, make, [&](auto&&... arguments) { check(function, arguments...); });
  }
}

TEST(Accumulator, AgreesWithRecomputing) {
  const auto make = [](Chooser& choose) {
    if (choose.one_in(4))
      return choose.pick({"null", "true", "false", "[1, 2]", R"("3")", "3.0", R"("-000000000000002.5")"});
    return std::to_string(static_cast<int>(choose.below(20)) - 5) + choose.pick({"", ".25"});
  };
  churn_each(make,
             [](Function function, const Value& result, const std::list<Sample>& members, Accumulator&) {
               std::vector<Value> values;
               for (const Sample& member : members) {
                 if (!member.value->is_null()) values.push_back(*member.value);
               }
               const Value expected = naive_result(function, values);
               if (function == Function::stddev && !expected.is_null()) {
                 EXPECT_NEAR(result.real(), expected.real(), 1e-12);
               } else {
                 EXPECT_TRUE(equal(result, expected)) << as_json(result) << " is not " << as_json(expected);
               }
             });
}

TEST(Accumulator, KeepsNoTraceOfMembersThatLeft) {
  const auto make = [](Chooser& choose) {
    if (choose.one_in(3))
      return choose.pick({R"("text too long to lie inside")", R"("short")", "18446744073709551615", "7"});
    return choose.pick({"0.1", "-0.3", "1.7"}) + choose.pick({"", "", "", "e17", "e-300", "e300"});
  };
  churn_each(make, [](Function, const Value& result, const std::list<Sample>& members, Accumulator& fresh) {
    for (const Sample& member : members) fresh.add(member.order, *member.value);
    Arena arena;
    Context context{.arena = &arena};
    EXPECT_EQ(as_json(result), as_json(fresh.result(context)));
  });
}

TEST(Accumulator, HoldsAsAWindowGrowsLargeAndShrinksAgain) {
  constexpr std::size_t kMembers = 700;
  Chooser choose(1);
  std::vector<Value> values;
  for (std::size_t i = 0; i < kMembers; ++i) {
    const std::size_t quarters = choose.below(2000);
    values.push_back(choose.one_in(2) ? Value::of_unsigned(quarters / 4)
                                      : Value::of_real(static_cast<double>(quarters) / 4));
  }
  for (const Function function : {Function::percentile, Function::distinct}) {
    const auto accumulator = Accumulator::make(function, kPercent, Removal::oldest_first);
    std::vector<Value> members;
    for (std::size_t step = 0; step < 2 * kMembers; ++step) {
      if (step < kMembers) {
        accumulator->add(step + 1, members.emplace_back(values[step]));
      } else {
        accumulator->remove(step + 1 - kMembers, members.front());
        members.erase(members.begin());
      }
      if (step % 19 != 0) continue;
      Context context;
      ASSERT_TRUE(equal(accumulator->result(context), naive_result(function, members))) << "step " << step;
    }
  }
}

TEST(Accumulator, RanksIntegersThatADoubleCannotHold) {
  constexpr std::int64_t kOdd = (std::int64_t{1} << 53) + 1;
  const auto accumulator = Accumulator::make(Function::percentile, 50, Removal::oldest_first);
  accumulator->add(1, Value::of_integer(kOdd - 2));
  accumulator->add(2, Value::of_integer(kOdd));
  accumulator->add(3, Value::of_integer(kOdd + 1));
  Context context;
  EXPECT_TRUE(accumulator->result(context).same_bits(Value::of_integer(kOdd)));
}

}  // namespace
}  // namespace weir

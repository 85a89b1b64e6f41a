#include "aggregates.h"

#include <algorithm>
#include <cmath>

#include "core/equality.h"
#include "core/exact_sum.h"

namespace weir::oracle {
namespace {

using Values = std::vector<Value>;

Value count(std::ptrdiff_t number) { return Value::of_integer(number); }

Values numbers_among(const Values& values) {
  Values numbers;
  for (const Value& value : values) {
    if (!to_number(value).is_null()) numbers.push_back(to_number(value));
  }
  return numbers;
}

/// The variance is half the mean square of the differences between all pairs.
Value deviation_of(const Values& numbers) {
  long double squares = 0;
  for (const Value& left : numbers) {
    for (const Value& right : numbers) {
      const long double difference = static_cast<long double>(to_real(left)) - to_real(right);
      squares += difference * difference;
    }
  }
  return Value::of_real(static_cast<double>(std::sqrt(squares / 2 / (numbers.size() * numbers.size()))));
}

/// The values of the first sort that has any: numbers, times, durations or text.
Values comparable_among(const Values& values) {
  Values found = numbers_among(values);
  for (const Value::Kind kind : {Value::Kind::time, Value::Kind::duration, Value::Kind::short_text}) {
    if (!found.empty()) break;
    std::ranges::copy_if(values, std::back_inserter(found), [&](const Value& value) {
      return kind == (value.is_text() ? Value::Kind::short_text : value.kind());
    });
  }
  return found;
}

bool is_less(const Value& left, const Value& right) { return std::is_lt(compare(left, right)); }

Value total_of(const Values& values, bool average) {
  const Values numbers = numbers_among(values);
  Duration time = 0;
  std::int64_t durations = 0;
  for (const Value& value : values) {
    if (value.kind() != Value::Kind::duration) continue;
    time += value.integer();
    ++durations;
  }
  if (durations != 0)
    return numbers.empty() ? Value::of_duration(average ? time / durations : time) : Value();
  ExactSum sum;
  for (const Value& number : numbers) sum.add(number);
  if (!average) return sum.result();
  return numbers.empty() ? Value() : Value::of_real(sum.real() / static_cast<double>(numbers.size()));
}

Value percentile_of(Values numbers, double percent) {
  std::ranges::stable_sort(numbers, is_less);
  const double rank = std::max(1.0, std::ceil(percent * static_cast<double>(numbers.size()) / 100));
  return numbers[static_cast<std::size_t>(rank) - 1];
}

Value distinct_among(const Values& values) {
  Values seen;
  for (const Value& value : values) {
    if (std::ranges::none_of(seen, [&](const Value& other) { return equal(value, other); }))
      seen.push_back(value);
  }
  return count(std::ssize(seen));
}

Value first_of(const Values& values) { return values.empty() ? Value() : values.front(); }
Value last_of(const Values& values) { return values.empty() ? Value() : values.back(); }

}  // namespace

Value compute(const Aggregate& aggregate, std::vector<Value> values, Arena& arena) {
  std::erase_if(values, [](const Value& value) { return value.is_null(); });
  const Values numbers = numbers_among(values);
  const Values comparable = comparable_among(values);
  switch (aggregate.function) {
    case AggregateFunction::count:
      return count(std::ranges::count_if(values, &Value::is_true));
    case AggregateFunction::sum:
      return total_of(values, false);
    case AggregateFunction::avg:
      return total_of(values, true);
    case AggregateFunction::stddev:
      return numbers.empty() ? Value() : deviation_of(numbers);
    case AggregateFunction::min:
      return comparable.empty() ? Value() : *std::ranges::min_element(comparable, is_less);
    case AggregateFunction::max:
      return comparable.empty() ? Value() : *std::ranges::max_element(comparable, is_less);
    case AggregateFunction::percentile:
      return numbers.empty() ? Value() : percentile_of(numbers, aggregate.parameter);
    case AggregateFunction::distinct:
      return distinct_among(values);
    case AggregateFunction::oldest:
      return first_of(values);
    case AggregateFunction::newest:
      return last_of(values);
    case AggregateFunction::collect: {
      const auto most =
          aggregate.parameter > 0 ? static_cast<std::size_t>(aggregate.parameter) : values.size();
      return copy(Value::of_list(std::span(values).last(std::min(most, values.size()))), arena);
    }
  }
  return {};
}

}  // namespace weir::oracle

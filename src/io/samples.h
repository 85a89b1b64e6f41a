#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weir {

/// Written by the thread that does the work, and read by the one that serves the metrics.
using Count = std::atomic<std::uint64_t>;

/// The value of one metric series at a scrape.
struct Sample {
  enum class Kind : std::uint8_t { counter, gauge, histogram };
  using Labels = std::vector<std::pair<std::string_view, std::string>>;
  struct Bucket {
    double upper_bound = 0;
    std::uint64_t cumulative_count = 0;
  };

  Kind kind = Kind::counter;
  std::string_view name;  ///< A literal, as are `help` and the labels' names.
  std::string_view help;
  Labels labels;
  double value = 0;             ///< Of a histogram, the sum.
  std::vector<Bucket> buckets;  ///< The last is unbounded.
};

/// Adds samples that have the same labels.
class SampleWriter {
 public:
  explicit SampleWriter(std::vector<Sample>& samples, Sample::Labels labels = {})
      : samples_(samples), labels_(std::move(labels)) {}

  /// A writer with one more label. Values come only from the configuration and the rules, never from input.
  SampleWriter with(std::string_view label, std::string_view value) const {
    SampleWriter writer = *this;
    writer.labels_.emplace_back(label, value);
    return writer;
  }

  template <typename Number>
  void counter(std::string_view name, const Number& value, std::string_view help) const {
    samples_.push_back({Sample::Kind::counter, name, help, labels_, static_cast<double>(value)});
  }
  template <typename Number>
  void gauge(std::string_view name, const Number& value, std::string_view help) const {
    samples_.push_back({Sample::Kind::gauge, name, help, labels_, static_cast<double>(value)});
  }
  void histogram(std::string_view name, std::vector<Sample::Bucket> buckets, double sum,
                 std::string_view help) const {
    samples_.push_back({Sample::Kind::histogram, name, help, labels_, sum, std::move(buckets)});
  }

 private:
  std::vector<Sample>& samples_;
  Sample::Labels labels_;
};

}  // namespace weir

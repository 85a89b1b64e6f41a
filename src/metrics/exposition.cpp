#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <map>

#include "metrics/metrics.h"

namespace weir {
namespace {

void add_to_family(const Sample& sample, prometheus::MetricFamily& family) {
  prometheus::ClientMetric& metric = family.metric.emplace_back();
  for (const auto& [name, value] : sample.labels) metric.label.push_back({std::string(name), value});
  switch (sample.kind) {
    case Sample::Kind::counter:
      family.type = prometheus::MetricType::Counter;
      metric.counter.value = sample.value;
      break;
    case Sample::Kind::gauge:
      family.type = prometheus::MetricType::Gauge;
      metric.gauge.value = sample.value;
      break;
    case Sample::Kind::histogram:
      family.type = prometheus::MetricType::Histogram;
      metric.histogram.sample_sum = sample.value;
      metric.histogram.sample_count = sample.buckets.back().cumulative_count;
      for (const Sample::Bucket& bucket : sample.buckets) {
        metric.histogram.bucket.push_back({bucket.cumulative_count, bucket.upper_bound});
      }
      break;
  }
}

}  // namespace

std::string exposition(std::span<const Sample> samples) {
  std::vector<prometheus::MetricFamily> families;
  std::map<std::string_view, std::size_t> family_of;
  for (const Sample& sample : samples) {
    const auto [entry, is_new] = family_of.try_emplace(sample.name, families.size());
    if (is_new) families.push_back({.name = std::string(sample.name), .help = std::string(sample.help)});
    add_to_family(sample, families[entry->second]);
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace weir

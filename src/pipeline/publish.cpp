#include "pipeline/publish.h"

#include <array>

namespace weir {
namespace {

template <class... Numbers>
std::uint64_t digest_of(Numbers... numbers) {
  const std::array<std::uint64_t, sizeof...(numbers)> words{static_cast<std::uint64_t>(numbers)...};
  return XXH3_64bits(words.data(), sizeof words);
}

/// An id stands for a record's text, which has the rule and the clock, for the object that led to it, and
/// for its place among that object's records. None of those depends on workers or chunks.
class RecordCollector {
 public:
  explicit RecordCollector(Time read_at) { records.read_at = read_at; }

  void add(const Effect& record, std::uint64_t cause) {
    const std::pair<Time, std::uint64_t> origin(record.turn->step->time, cause);
    place_ = std::exchange(origin_, origin) == origin ? place_ + 1 : 0;
    const std::size_t offset = records.text.size();
    records.text.append(*record.text, record.offset, record.size);
    records.records.push_back(
        {offset, record.size, record.rule, &record.action->to, record.match, record.cleared});

    std::uint64_t id = digest_of(record.digest, cause, place_);
    char* const digits = &records.text[offset + record.id_offset];
    for (std::size_t digit = kIdDigits; digit-- > 0; id >>= 4) digits[digit] = "0123456789abcdef"[id & 0xf];
  }

  Records records;

 private:
  std::pair<Time, std::uint64_t> origin_{kNoTime, 0};
  std::uint64_t place_ = 0;
};

}  // namespace

std::string_view to_string(RejectReason reason) {
  constexpr std::array<std::string_view, kRejectReasons> kNames{
      "invalid_json",    "not_an_object", "too_long", "too_deep", "missing_time",
      "unreadable_time", "future_time",   "null_key", "late"};
  return kNames.at(static_cast<std::size_t>(reason));
}

void publish(const Round& round, const Network& network, Output& output) {
  for (const Reject& reject : round.rejects) output.reject(reject);

  RecordCollector collector(round.read_at);
  for (const auto& chunk : round.with_stateless_records) {
    for (const Effect* record : chunk->stateless.effects) {
      const std::uint64_t line = chunk->lines_before + chunk->arrivals[record->turn->step->root - 1].line;
      collector.add(*record, digest_of(chunk->sender->number, line));
    }
  }
  for (const Effect* report : round.reports) {
    if (report->kind == Effect::Kind::record) {
      collector.add(*report, report->turn->step->root);
      continue;
    }
    if (report->kind == Effect::Kind::ceased) {
      collector.records.ceased.push_back({report->rule, report->match, collector.records.records.size()});
      continue;
    }
    std::vector<std::string> names;
    for (const RuleId rule : report->rules) names.push_back(network.rules.rules[rule].name);
    output.runaway(names);
  }
  if (!collector.records.records.empty() || !collector.records.ceased.empty())
    output.records(std::move(collector.records));
  for (const auto& confirm : round.confirmations) confirm();
}

}  // namespace weir

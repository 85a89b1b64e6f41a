#include "pipeline/publisher.h"

#include <array>

namespace weir {
namespace {

template <class... Numbers>
std::uint64_t digest_of(Numbers... numbers) {
  const std::array<std::uint64_t, sizeof...(numbers)> words{static_cast<std::uint64_t>(numbers)...};
  return XXH3_64bits(words.data(), sizeof words);
}

}  // namespace

std::string_view to_string(RejectReason reason) {
  constexpr std::array<std::string_view, kRejectReasons> kNames{
      "invalid_json",    "not_an_object", "too_long", "too_deep", "missing_time",
      "unreadable_time", "future_time",   "null_key", "late"};
  return kNames.at(static_cast<std::size_t>(reason));
}

/// An id stands for a record's text, which has the rule and the clock, for the object that led to it, and
/// for its place among that object's records. None of those depends on workers or chunks.
void Publisher::add(const Effect& record, std::uint64_t cause, std::uint64_t place) {
  const std::size_t offset = records_.text.size();
  records_.text.append(*record.text, record.offset, record.size);
  records_.records.push_back(
      {offset, record.size, record.rule, &record.action->to, record.match, record.cleared});

  std::uint64_t id = digest_of(record.digest ^ id_space_, cause, place);
  char* const digits = &records_.text[offset + record.id_offset];
  for (std::size_t digit = kIdDigits; digit-- > 0; id >>= 4) digits[digit] = "0123456789abcdef"[id & 0xf];
}

/// A stateless record goes where it would have if its object had come alone: after all that this released.
/// So one sender's records come in the same order wherever its bytes were split.
void Publisher::add_early_before(Time time) {
  for (; !early_.empty(); early_.pop_front()) {
    Early& early = early_.front();
    const Chunk& chunk = *early.chunk;
    for (; early.next < chunk.stateless.effects.size(); ++early.next) {
      const Effect& record = *chunk.stateless.effects[early.next];
      const std::uint64_t root = record.turn->step->root;
      for (; early.objects_seen < root; ++early.objects_seen) {
        const Arrival& arrival = chunk.arrivals[early.objects_seen];
        if (arrival.has_own_time) early.newest = std::max(early.newest, arrival.time);
      }
      if (time != kNever && after(early.newest, -chunk.sender->options.reorder) >= time) return;
      early.place = early.next > 0 && chunk.stateless.effects[early.next - 1]->turn->step->root == root
                        ? early.place + 1
                        : 0;
      add(record, digest_of(chunk.objects_before + root), early.place);
    }
  }
}

void Publisher::publish(const Round& round, bool more_follows) {
  if (rounds_held_++ == 0) records_.read_at = round.read_at;
  for (const Reject& reject : round.rejects) output_.reject(reject);
  for (const auto& chunk : round.with_stateless_records)
    early_.push_back({.chunk = chunk, .newest = chunk->newest_before});

  for (const Effect* report : round.reports) {
    const Step& step = *report->turn->step;
    if (!early_.empty()) add_early_before(step.time);
    if (report->kind == Effect::Kind::record) {
      const std::pair origin(step.time, step.root);
      place_ = std::exchange(origin_, origin) == origin ? place_ + 1 : 0;
      add(*report, step.root, place_);
      continue;
    }
    if (report->kind == Effect::Kind::ceased) {
      records_.ceased.push_back({report->rule, report->match, records_.records.size()});
      continue;
    }
    std::vector<std::string> names;
    for (const RuleId rule : report->rules) names.push_back(network_.rules.rules[rule].name);
    output_.runaway(names);
  }
  if (round.is_last) add_early_before(kNever);
  constexpr std::size_t kMostRoundsHeld = 16;
  constexpr std::size_t kMostBytesHeld = std::size_t{64} << 10;
  if (more_follows && rounds_held_ < kMostRoundsHeld && records_.text.size() < kMostBytesHeld &&
      round.confirmations.empty())
    return;
  flush();
  for (const auto& confirm : round.confirmations) confirm();
}

void Publisher::flush() {
  rounds_held_ = 0;
  if (!records_.records.empty() || !records_.ceased.empty()) output_.records(std::exchange(records_, {}));
}

void Publisher::restore(Unpacker& in) {
  origin_.first = in.integer();
  origin_.second = in.number();
  place_ = in.number();
}

}  // namespace weir

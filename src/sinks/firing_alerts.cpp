#include "sinks/firing_alerts.h"

#include "core/packing.h"

namespace weir {

void FiringAlerts::remember(const std::string& rule, std::uint64_t match, std::string_view record) {
  std::shared_ptr<const std::string>& last = rules_[rule][match];
  if (unsettled_) (*unsettled_)[rule].try_emplace(match, last);
  if (last) bytes_ -= last->size();
  last = std::make_shared<const std::string>(record);
  bytes_ += record.size();
}

bool FiringAlerts::fire(const std::string& rule, std::uint64_t match, std::string_view record,
                        SinkBatch& batch) {
  ++batch.records;
  if (match == 0) {
    batch.lines += record;
    return true;
  }
  const bool has_room = bytes_ < kMaxFiringBytes || rules_[rule].contains(match);
  if (has_room) remember(rule, match, record);
  write_match_line(record, match, has_room ? MatchNews::firing : MatchNews::firing_unwatched, batch.lines);
  return has_room;
}

void FiringAlerts::cease(const std::string& rule, std::uint64_t match, SinkBatch& batch) {
  const auto last = rules_[rule].extract(match);
  if (!last) return;
  if (unsettled_) (*unsettled_)[rule].try_emplace(match, last.mapped());
  bytes_ -= last.mapped()->size();
  write_match_line(*last.mapped(), match, MatchNews::ceased, batch.lines);
  ++batch.records;
}

void FiringAlerts::cease_all(const std::string& rule, SinkBatch& batch) {
  for (const auto& [match, record] : Matches(rules_[rule])) cease(rule, match, batch);
  rules_.erase(rule);
}

void FiringAlerts::repeat(const MatchesByRule& rules, MatchNews news, SinkBatch& batch) {
  for (const auto& [rule, matches] : rules) {
    for (const auto& [match, record] : matches) write_match_line(*record, match, news, batch.lines);
    batch.records += matches.size();
  }
}

void FiringAlerts::repeat_all(SinkBatch& batch) const { repeat(rules_, MatchNews::firing, batch); }

void FiringAlerts::repeat_settled(SinkBatch& batch, MatchNews news) const {
  MatchesByRule settled = rules_;
  for (const auto& [rule, changed] : unsettled_.value()) {
    Matches& matches = settled[rule];
    for (const auto& [match, record] : changed) {
      if (record) {
        matches[match] = record;
      } else {
        matches.erase(match);
      }
    }
  }
  repeat(settled, news, batch);
}

std::string FiringAlerts::save() const {
  std::string body;
  for (const auto& [rule, matches] : rules_) {
    for (const auto& [match, record] : matches)
      Packer{body}(std::string_view(rule), match, std::string_view(*record));
  }
  return body;
}

void FiringAlerts::restore(std::string_view body) {
  for (Unpacker items(body); !items.rest().empty();) {
    const std::string rule(items.text());
    const std::uint64_t match = items.number();
    remember(rule, match, items.text());
  }
}

}  // namespace weir

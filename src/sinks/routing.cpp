#include "sinks/routing.h"

#include "io/log.h"
#include "io/wall_clock.h"

namespace weir {
namespace {

bool goes_to(const std::string& sink, const std::vector<std::string>* to) {
  return to == nullptr || to->empty() || std::ranges::contains(*to, sink);
}

void warn_of_too_many_alerts() {
  static SharedLimitedLog log;
  log.warn([] { return std::string(kTooManyAlerts); });
}

}  // namespace

SinkBatch records_for(const std::string& sink, const Records& records) {
  SinkBatch batch{.read_at = records.read_at};
  for (const Record& record : records.records) {
    if (!goes_to(sink, record.to)) continue;
    batch.lines.append(records.text, record.offset, record.size);
    ++batch.records;
  }
  return batch;
}

SinkBatch alerts_for(const std::string& sink, const Records& records, std::span<const std::string> rules,
                     FiringAlerts& firing) {
  SinkBatch batch{.read_at = records.read_at};
  auto ceased = records.ceased.begin();
  for (std::size_t i = 0;; ++i) {
    for (; ceased != records.ceased.end() && ceased->records_before == i; ++ceased)
      firing.cease(rules[ceased->rule], ceased->match, batch);
    if (i == records.records.size()) return batch;
    const Record& record = records.records[i];
    if (record.cleared || !goes_to(sink, record.to)) continue;
    const std::string_view line = std::string_view(records.text).substr(record.offset, record.size);
    if (!firing.fire(rules[record.rule], record.match, line, batch)) warn_of_too_many_alerts();
  }
}

SinkBatch alerts_ended_by(const Reload& reload, FiringAlerts& firing) {
  SinkBatch batch{.read_at = wall_time()};
  for (const std::vector<std::string>* rules : {&reload.afresh, &reload.removed}) {
    for (const std::string& rule : *rules) firing.cease_all(rule, batch);
  }
  return batch;
}

}  // namespace weir

#include "sinks/alert_lines.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/field.h"
#include "core/json.h"
#include "core/time_text.h"
#include "io/wall_clock.h"

namespace weir {
namespace {

Time this_run() {
  static const Time kRun = wall_time();
  return kRun;
}

std::string plain_text_of(const Value& value) {
  std::string text;
  if (!value.is_null()) write_plain(value, text);
  return text;
}

/// Labels or annotations, under names that every version of Alertmanager takes.
class AlertFields {
 public:
  void add(std::string_view written_name, const Value& value) {
    std::string name(written_name);
    std::ranges::replace_if(name, [](unsigned char c) { return !absl::ascii_isalnum(c); }, '_');
    if (name.empty() || absl::ascii_isdigit(name.front())) name.insert(0, 1, '_');
    while (!names_.insert(name).second) name += '_';
    const std::string text = plain_text_of(value);
    if (text.empty()) return;
    json_ += fmt::format(R"({}"{}":)", json_.empty() ? "" : ",", name);
    write_json_text(text, json_);
  }

  void add_all(const Value& map) {
    if (map.kind() != Value::Kind::map) return;
    for (const Member& member : map.map()) add(member.key.text(), member.value);
  }

  std::string json() const { return '{' + json_ + '}'; }

 private:
  std::set<std::string> names_;
  std::string json_;
};

}  // namespace

void write_match_line(std::string_view record, std::uint64_t match, MatchNews news, std::string& out) {
  out += fmt::format(R"({{"match":"{:016x}","run":{},{})", match, news == MatchNews::firing ? this_run() : 0,
                     news == MatchNews::ceased ? R"("ceased":true,)" : "");
  out += record.substr(1);
}

std::string_view without_run(std::string_view line) {
  return line.starts_with(R"({"match":)") ? line.substr(line.find(',', line.find(',') + 1) + 1) : line;
}

Alert read_alert(const Value& line, const std::vector<std::string>& data_labels, Arena& arena) {
  const auto field = [&](std::string_view key) { return expand(lookup(line, key, arena), arena); };
  const Value match = field("match");
  Alert alert{.ceased = field("ceased").is_true(), .is_of_this_run = field("run").integer() == this_run()};
  if (!match.is_null()) alert.match = plain_text_of(match) + plain_text_of(field("rule"));
  if (field("id").is_null()) return alert;

  AlertFields labels;
  labels.add("alertname", field("rule"));
  labels.add("weir_id", match.is_null() ? field("id") : match);
  labels.add_all(field("labels"));
  for (const std::string& path : data_labels) labels.add(path, lookup(field("data"), path, arena));
  alert.labels = labels.json();

  AlertFields annotations;
  if (!field("message").is_null()) annotations.add("summary", field("message"));
  annotations.add_all(field("data"));
  alert.annotations = annotations.json();

  // Alertmanager refuses an alert that ends before it starts.
  const Time time = TimeFormat().read(field("time"));
  alert.starts_at = time == kNoTime ? wall_time() : std::min(time, wall_time());
  return alert;
}

void write_alert(const Alert& alert, Time ends_at, std::string& out) {
  out += fmt::format(R"({{"labels":{},"annotations":{},"startsAt":")", alert.labels, alert.annotations);
  write_time(std::min(alert.starts_at, ends_at), out);
  out += R"(","endsAt":")";
  write_time(ends_at, out);
  out += R"("})";
}

}  // namespace weir

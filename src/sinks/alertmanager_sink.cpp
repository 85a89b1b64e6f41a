#include "sinks/alertmanager_sink.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <list>

#include "io/log.h"
#include "io/wall_clock.h"
#include "sinks/alert_lines.h"
#include "sinks/posting_sink.h"

namespace weir {
namespace {

constexpr std::size_t kAlertsPerRequest = 64;
/// A firing alert outlasts this many periods of `resend`, so that one failure does not resolve it.
constexpr int kResendsPerLifetime = 4;

struct AlertmanagerOptions {
  HttpTarget target;
  std::vector<std::string> data_labels;
  Duration resend = kMinute;
  Duration lifetime = 5 * kMinute;
};

class AlertmanagerSink final : public PostingSink {
 public:
  explicit AlertmanagerSink(const AlertmanagerOptions& options)
      : PostingSink(options.target, kAlertsPerRequest), options_(options) {}

  Time next_upkeep() const override { return firing_.empty() ? kNever : firing_.front().due; }

  void keep_up() override {
    const Time soon = steady_time() + options_.resend / 4;  // Those that are nearly due share the request.
    std::string body;
    auto end = firing_.begin();
    for (std::size_t count = 0; end != firing_.end() && end->due <= soon; ++end) {
      if (count++ == kAlertsPerRequest || body.size() > kMaxRequestBytes) break;
      if (end->alert.is_of_this_run) add_to_body(end->alert, wall_time() + firing_lifetime(), body);
    }
    if (const std::optional<RecordRefused> refusal = body.empty() ? std::nullopt : client_.post(body))
      log_.warn([&] {
        return fmt::format("Alertmanager refused alerts that were sent again: {}", refusal->what());
      });
    for (auto count = std::distance(firing_.begin(), end); count > 0; --count) {
      Alert alert = forget(firing_.begin());
      if (alert.is_of_this_run) remember(std::move(alert));
    }
  }

 private:
  struct Firing {
    Alert alert;
    Time due = 0;
  };
  using FiringList = std::list<Firing>;

  static std::size_t bytes_of(const Alert& alert) {
    return 2 * (sizeof alert + alert.match.size()) + alert.labels.size() + alert.annotations.size();
  }

  static void add_to_body(const Alert& alert, Time ends_at, std::string& body) {
    if (body.empty()) {
      body = "[";
    } else {
      body.back() = ',';
    }
    write_alert(alert, ends_at, body);
    body += ']';
  }

  Duration firing_lifetime() const { return kResendsPerLifetime * options_.resend; }

  std::size_t compose(std::span<const std::string_view> lines, std::string& body) override {
    composed_.clear();
    absl::flat_hash_set<std::string> matches;
    for (const std::string_view line : lines) {
      arena_.reset();
      const std::optional<Value> record = parse_record(line, composed_.empty(), arena_);
      if (!record) break;
      Alert alert = read_alert(*record, options_.data_labels, arena_);
      // A match's next line depends on whether this one is taken.
      if (!alert.match.empty() && !matches.insert(alert.match).second) break;
      if (const auto found = by_match_.find(alert.match); found != by_match_.end()) {
        const Alert& before = found->second->alert;
        if (!alert.ceased && alert.labels == before.labels) {
          alert.starts_at = before.starts_at;
        } else {
          add_to_body(before, wall_time(), body);
        }
      } else if (alert.ceased && !alert.labels.empty()) {
        add_to_body(alert, wall_time(), body);  // An earlier run made it fire.
      }
      if (!alert.ceased)
        add_to_body(alert, wall_time() + (alert.match.empty() ? options_.lifetime : firing_lifetime()), body);
      composed_.push_back(std::move(alert));
    }
    return composed_.size();
  }

  void delivered() override {
    for (Alert& alert : composed_) {
      if (const auto found = by_match_.find(alert.match); found != by_match_.end()) forget(found->second);
      if (!alert.match.empty() && !alert.ceased) remember(std::move(alert));
    }
    composed_.clear();
  }

  /// An alert whose end was refused must not be kept alive by resending.
  void refused() override {
    if (composed_.front().ceased) delivered();
  }

  void remember(Alert alert) {
    if (firing_bytes_ + bytes_of(alert) > kMaxFiringBytes) {
      return log_.warn([] { return std::string(kTooManyAlerts); });
    }
    firing_bytes_ += bytes_of(alert);
    firing_.push_back({std::move(alert), steady_time() + options_.resend});
    by_match_.emplace(firing_.back().alert.match, std::prev(firing_.end()));
  }

  Alert forget(FiringList::iterator firing) {
    Alert alert = std::move(firing->alert);
    firing_bytes_ -= bytes_of(alert);
    by_match_.erase(alert.match);
    firing_.erase(firing);
    return alert;
  }

  AlertmanagerOptions options_;
  FiringList firing_;  ///< The first to be due comes first.
  absl::flat_hash_map<std::string, FiringList::iterator> by_match_;
  std::size_t firing_bytes_ = 0;
  std::vector<Alert> composed_;
  Arena arena_;
  LimitedLog log_;
};

}  // namespace

SinkOpener read_alertmanager_sink(const YamlNode& node, SettingsContext& context) {
  const Settings settings(node, "an alertmanager sink", context,
                          with_http_target_keys({"type", "labels", "resend", "lifetime"}));
  AlertmanagerOptions options{.target = read_http_target(settings, "/api/v2/alerts")};
  for (const YamlNode& item : settings.list("labels"))
    options.data_labels.push_back(read_text(item, "a name in 'labels'", context.diagnostics).value_or(""));
  options.resend = read_period(settings, "resend", options.resend);
  options.lifetime = read_period(settings, "lifetime", options.lifetime);
  return {.open = [options] { return std::make_unique<AlertmanagerSink>(options); }, .follows_matches = true};
}

}  // namespace weir

#include "kafka/instance.h"

#include <fmt/format.h>

#include <mutex>

#include "io/wall_clock.h"
#include "kafka/tenure.h"
#include "kafka/topics.h"
#include "kafka/totals.h"

namespace weir {
namespace {

constexpr Duration kRetryDelay = kSecond;
constexpr Duration kReportInterval = 250 * kMillisecond;
constexpr Duration kSurveyInterval = 30 * kSecond;
constexpr int kIdlePollMilliseconds = 50;

}  // namespace

class KafkaInstance::Member {
 public:
  /// What other threads see.
  struct Report {
    Statistics statistics;
    std::map<std::string, std::int64_t> lag;
    std::size_t units = 0;
    std::size_t outbox_bytes = 0;
    Duration takeover = 0;
    Duration commit = 0;
    Time ready_until = kNoTime;  ///< In steady time.
  };

  Member(KafkaSetup setup, UnitRules rules, LocalOutputs& outputs)
      : setup_(std::move(setup)),
        rules_(std::move(rules)),
        outputs_(outputs),
        consumer_(std::in_place, *setup_.settings),
        committer_(setup_, outputs) {
    list_rules(totals_, rules_.rules);
    report();
  }

  void run() {
    while (!is_stopping_) attempt([this] { step(); });
    give_up_units();
    consumer_.reset();
  }

  void stop() { is_stopping_ = true; }

  std::future<ReloadChange> reload(UnitRules rules) {
    const std::scoped_lock lock(mutex_);
    return reloads_.emplace_back(std::move(rules), ReloadPromise()).second.get_future();
  }

  Report last_report() const {
    const std::scoped_lock lock(mutex_);
    return report_;
  }

  void sample(const SampleWriter& writer) const {
    Report report = last_report();
    writer.gauge("weir_kafka_units", report.units, "Partition numbers that this instance runs.");
    writer.gauge("weir_kafka_takeover_seconds", in_seconds(report.takeover), "How long restoring them took.");
    writer.gauge("weir_kafka_commit_seconds", in_seconds(report.commit), "How long the last commit took.");
    writer.gauge("weir_kafka_outbox_bytes", report.outbox_bytes,
                 "Records that checkpoints keep for other sinks.");
    writer.counter("weir_kafka_failures_total", failures_,
                   "Failed commits and attempts to start or take over.");
    for (const KafkaTopic& topic : setup_.topics) {
      writer.with("source", topic.source)
          .gauge("weir_kafka_lag_messages", report.lag[topic.source],
                 "Offsets that are yet to be processed.");
    }
    committer_.sample(writer);
  }

 private:
  using ReloadPromise = std::promise<ReloadChange>;

  /// There is one remedy for all that can go wrong: go back to the checkpoints.
  void attempt(const std::function<void()>& action) {
    try {
      action();
    } catch (const KafkaError& error) {
      ++failures_;
      failure_log_.warn([&] {
        return fmt::format("kafka: {}; {}", error.what(),
                           tenure_ ? "what was not committed will be processed again" : "trying again");
      });
      end_tenure();
      retry_at_ = steady_time() + kRetryDelay;
    }
  }

  void step() {
    serve_reloads();
    if (consumer_->news() != GroupConsumer::News::none) {
      follow_group();
    } else if (tenure_) {
      tenure_->step();
      if (steady_time() - surveyed_at_ > kSurveyInterval) look_for_new_partitions();
    } else if (steady_time() < retry_at_ || (has_joined_ && !assignment_)) {
      consumer_->poll(kIdlePollMilliseconds);
    } else if (has_joined_) {
      begin_tenure();
    } else {
      join();
    }
    if (steady_time() - reported_at_ > kReportInterval) report();
  }

  void survey() {
    surveyed_at_ = steady_time();
    const std::int32_t units = survey_topics(consumer_->client(), setup_.topics);
    if (units != checked_units_) prepare_checkpoint_topic(consumer_->client(), *setup_.settings, units);
    checked_units_ = units;
  }

  void join() {
    survey();
    committer_.connect();
    std::vector<std::string> topics;
    for (const KafkaTopic& topic : setup_.topics) {
      if (!topic.options.is_broadcast) topics.push_back(topic.options.topic);
    }
    consumer_->join(topics);
    has_joined_ = true;
    log_info(
        fmt::format("joining group '{}', which has {} partitions", setup_.settings->group, checked_units_));
  }

  /// The group notices those of the keyed topics.
  void look_for_new_partitions() {
    surveyed_at_ = steady_time();
    if (surveyed_at_ - tenure_->intake().last_answer() > kSecond) return;
    if (std::ranges::all_of(setup_.topics, [&](const KafkaTopic& topic) {
          return !topic.options.is_broadcast ||
                 count_partitions(consumer_->client(), topic.options.topic) == topic.partitions;
        }))
      return;
    give_up_units();
  }

  /// They are taken over again if the group still gives them to this instance.
  void give_up_units() {
    if (tenure_) attempt([this] { tenure_->hand_on(); });
    if (tenure_ && tenure_->outbox_bytes() > 0)
      log_info("the checkpoints keep the records that sinks have not taken, for the next owner to send");
    end_tenure();
  }

  void follow_group() {
    if (consumer_->news() == GroupConsumer::News::revoked) give_up_units();
    if (consumer_->news() == GroupConsumer::News::lost)
      log_warning("the group has dropped this instance; what was not committed will be processed again");
    end_tenure();
    assignment_.reset();
    assignment_ = consumer_->acknowledge();
    retry_at_ = 0;
  }

  void begin_tenure() {
    const Time start = steady_time();
    consumer_->fetch({});
    survey();
    committer_.connect();
    std::optional<KafkaUnits> units = take_over(assignment_->units, *consumer_, setup_, rules_);
    if (!units) return;
    list_rules(totals_, rules_.rules);
    if (const std::optional<Reload> reload = reload_of(*units)) outputs_.reloaded(*reload);
    tenure_.emplace(std::move(*units), Tenure::Parts{setup_, *assignment_, *consumer_, committer_, outputs_});
    tenure_->hand_over_alerts(MatchNews::firing);
    takeover_ = steady_time() - start;
    report();
    log_info(fmt::format("ready (rules: {}, partitions: [{}], restored in {:.3f} s)", totals_.rules.size(),
                         fmt::join(assignment_->units, ", "), in_seconds(takeover_)));
  }

  static std::optional<Reload> reload_of(const KafkaUnits& units) {
    const auto found =
        std::ranges::find_if(units, [](const auto& unit) { return unit->output().reload().has_value(); });
    return found == units.end() ? std::nullopt : (*found)->output().reload();
  }

  void end_tenure() {
    if (!tenure_) return;
    for (const auto& unit : tenure_->units()) unit->flush();
    report();
    drop_units();
  }

  /// Leaves out what they have counted since the last report, which may be under other rules.
  void drop_units() {
    if (tenure_) tenure_->hand_over_alerts(MatchNews::firing_unwatched);
    tenure_.reset();
    report();
  }

  void serve_reloads() {
    std::unique_lock lock(mutex_);
    if (reloads_.empty()) return;
    auto reloads = std::exchange(reloads_, {});
    lock.unlock();
    for (auto& [rules, promise] : reloads) {
      UnitRules old_rules = rules_;
      try {
        promise.set_value(change_rules(std::move(rules)));
      } catch (const std::runtime_error&) {
        // Such as a table that does not fit. Units may be half changed, but their checkpoints are not.
        rules_ = std::move(old_rules);
        drop_units();
        promise.set_exception(std::current_exception());
      }
    }
  }

  /// Commits nothing under the new rules. Gives what a unit says has changed.
  std::optional<Reload> put_in_force(UnitRules rules) {
    const bool had_units = tenure_.has_value();
    const auto is_stale = [&](const KafkaTopic& topic) {
      return must_read_again(topic.options, rules_.rules, rules.rules);
    };
    if (std::ranges::any_of(setup_.topics, is_stale)) give_up_units();
    rules_ = std::move(rules);
    std::optional<Reload> reload;
    if (tenure_) {
      for (const auto& unit : tenure_->units()) unit->flush();
      report();
      for (const auto& unit : tenure_->units()) {
        if (std::optional<Reload> own = unit->reload(rules_)) reload = std::move(own);
      }
    } else if (had_units && consumer_->news() == GroupConsumer::News::none) {
      attempt([this] { begin_tenure(); });  // At once, while the old rules can still be gone back to.
    }
    return reload;
  }

  /// All its units have the same ones.
  TableDigests loaded_tables() const {
    return tenure_ && !tenure_->units().empty() ? tenure_->units().front()->tables() : TableDigests();
  }

  ReloadChange change_rules(UnitRules rules) {
    const Time start = steady_time();
    const TableDigests old_tables = loaded_tables();
    ReloadChange change;
    if (rules.rules.source() != rules_.rules.source()) change.reload = Reload{rules.rules};
    if (std::optional<Reload> own = put_in_force(std::move(rules))) change.reload = std::move(own);
    for (const auto& table : loaded_tables())
      change.tables += std::ranges::contains(old_tables, table) ? 0 : 1;
    list_rules(totals_, rules_.rules);
    if (tenure_) attempt([this] { tenure_->commit(); });
    report();
    if (change.reload || change.tables > 0) change.pause = steady_time() - start;
    return change;
  }

  void report() {
    reported_at_ = steady_time();
    clear_gauges(totals_);
    Report report{.takeover = takeover_};
    if (tenure_) {
      for (const auto& unit : tenure_->units()) unit->count(totals_);
      report.lag = tenure_->intake().lag();
      report.commit = tenure_->commit_cost();
      report.units = tenure_->units().size();
      report.outbox_bytes = tenure_->outbox_bytes();
      report.ready_until = tenure_->intake().last_answer() + setup_.settings->timeout;
    }
    report.statistics = totals_;
    const std::scoped_lock lock(mutex_);
    report_ = std::move(report);
  }

  KafkaSetup setup_;
  UnitRules rules_;
  LocalOutputs& outputs_;
  std::optional<GroupConsumer> consumer_;
  Committer committer_;
  std::optional<Assignment> assignment_;
  std::optional<Tenure> tenure_;

  bool has_joined_ = false;
  std::int32_t checked_units_ = 0;
  Time retry_at_ = 0;  ///< In steady time, as are the next two.
  Time surveyed_at_ = 0;
  Time reported_at_ = 0;
  Duration takeover_ = 0;
  Statistics totals_;
  LimitedLog failure_log_;

  std::atomic<bool> is_stopping_{false};
  Count failures_{0};
  mutable std::mutex mutex_;  ///< Guards all below.
  Report report_;
  std::vector<std::pair<UnitRules, ReloadPromise>> reloads_;
};

KafkaInstance::KafkaInstance(KafkaSetup setup, UnitRules rules, LocalOutputs& outputs)
    : member_(std::make_unique<Member>(std::move(setup), std::move(rules), outputs)) {}

KafkaInstance::~KafkaInstance() = default;

void KafkaInstance::run() { member_->run(); }

void KafkaInstance::stop() { member_->stop(); }

std::future<ReloadChange> KafkaInstance::reload(UnitRules rules) { return member_->reload(std::move(rules)); }

bool KafkaInstance::is_ready() const { return steady_time() < member_->last_report().ready_until; }

Statistics KafkaInstance::statistics() const { return member_->last_report().statistics; }

void KafkaInstance::sample(const SampleWriter& writer) const { member_->sample(writer); }

}  // namespace weir

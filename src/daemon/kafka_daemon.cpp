#include "daemon/kafka_daemon.h"

#include <cstdlib>

#include "daemon/supervisor.h"
#include "daemon/tables.h"
#include "kafka/instance.h"

namespace weir {
namespace {

/// How long a stop waits for the last commit. Without it nothing is lost, only done again.
constexpr std::chrono::seconds kLastCommitTime{10};

KafkaSetup kafka_setup_of(const Config& config) {
  KafkaSetup setup{.settings = config.kafka, .engine = config.engine};
  for (const SourceConfig& source : config.sources) {
    if (source.kafka) setup.topics.push_back({source.name, *source.kafka});
  }
  for (const auto& [name, opener] : config.sinks)
    setup.sinks.push_back({name, opener.follows_matches, opener.kafka});
  return setup;
}

Config without_kafka_sinks(Config config) {
  std::erase_if(config.sinks, [](const SinkConfig& sink) { return sink.opener.kafka != nullptr; });
  return config;
}

Config with_tables_read(Config config) {
  read_tables(config);
  return config;
}

/// The configuration must have been through `read_tables`.
UnitRules unit_rules_of(const Config& config, const Rules& rules) {
  return {rules,
          [config, rules](Engine& engine, const TableDigests& loaded, const std::function<void()>& first) {
            Tables tables(engine, loaded);
            tables.load(config, tables.changes(config, rules), first);
            return tables.loaded();
          }};
}

/// The state is in Kafka, so the state folder has only the rejects and the spools.
class KafkaDaemon final : public Supervisor, private LocalOutputs {
 public:
  KafkaDaemon(const Config& config, const Rules& rules)
      : Supervisor(config),
        folder_(config.state.empty() ? nullptr : std::make_unique<StateFolder>(config.state)),
        outputs_(without_kafka_sinks(config), rules, folder_.get(), nullptr,
                 [this, stop = on_sink_closed()] {
                   has_closed_sink_ = true;
                   stop();
                 }),
        instance_(kafka_setup_of(config), unit_rules_of(with_tables_read(config), rules), *this),
        reloader_(config, std::bind_front(&KafkaDaemon::change_rules, this)),
        monitor_(serve(reloader_)) {
    supervise(&outputs_);
  }

 private:
  bool process_input() override {
    try {
      instance_.run();
    } catch (const std::exception& error) {
      give_up(error.what());
    }
    has_left_ = true;
    outputs_.finish();  // What it cannot deliver or keep is still in the checkpoints.
    outputs_.securing()();
    return !has_closed_sink_;
  }

  void stop_input() override {
    reloader_.then([this] { instance_.stop(); });
    stop_timer_.expires_after(kLastCommitTime);
    stop_timer_.async_wait([this](const boost::system::error_code& error) {
      if (error || has_left_) return;
      log_warning("stopped without waiting longer for Kafka; what was not committed will be processed again");
      outputs_.abandon();
      std::_Exit(has_closed_sink_ ? EXIT_FAILURE : EXIT_SUCCESS);
    });
  }

  ReloadChange change_rules(const Config& config, const Rules& rules) {
    ReloadChange change = instance_.reload(unit_rules_of(config, rules)).get();
    if (change.reload) reloaded(*change.reload);
    return change;
  }

  bool is_ready() const override { return instance_.is_ready(); }
  Statistics statistics() override { return instance_.statistics(); }
  void sample(const SampleWriter& writer) override { instance_.sample(writer); }
  std::uint64_t written() const override { return outputs_.written() + committed_records_; }

  void push(std::string_view sink, const std::shared_ptr<const SinkBatch>& batch) override {
    outputs_.push(sink, batch);
  }
  std::function<bool()> securing() override { return outputs_.securing(); }
  void reject(const Reject& reject) override { outputs_.reject(reject); }
  void runaway(const std::vector<std::string>& rules) override { outputs_.runaway(rules); }
  void reloaded(const Reload& reload) override { log_info(describe(reload)); }

  void refused(std::string_view sink, std::string_view cause, std::string_view record) override {
    --committed_records_;
    refusal_log_.warn([&] { return fmt::format("sink '{}' refused a record: {}", sink, cause); });
    if (RejectFile* rejects = outputs_.context().rejects) rejects->add_refused(sink, cause, "", record);
  }

  void committed(const SinkBatch& batch) override {
    committed_records_ += batch.records;
    outputs_.context().latency.add(wall_time() - batch.read_at, batch.records);
  }

  std::atomic<bool> has_closed_sink_{false};
  std::atomic<bool> has_left_{false};
  Count committed_records_{0};
  LimitedLog refusal_log_;
  boost::asio::steady_timer stop_timer_{control()};

  std::unique_ptr<StateFolder> folder_;  ///< Null with `state: none`.
  Outputs outputs_;
  KafkaInstance instance_;
  Reloader reloader_;
  std::unique_ptr<HttpServer> monitor_;
};

}  // namespace

bool run_kafka_daemon(const Config& config, const Rules& rules) { return KafkaDaemon(config, rules).run(); }

}  // namespace weir

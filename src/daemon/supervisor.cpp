#include "daemon/supervisor.h"

#include <boost/asio/post.hpp>
#include <fmt/core.h>

#include <csignal>
#include <cstdlib>
#include <ranges>

#include "io/wall_clock.h"
#include "metrics/metrics.h"

namespace weir {
namespace {

/// One request to stop can arrive twice: `timeout` signals its child, and then the whole process group.
constexpr Duration kSignalEcho = kSecond;

}  // namespace

Supervisor::Supervisor(const Config& config) : config_(config), signals_(control_, SIGTERM, SIGINT, SIGHUP) {}

std::function<void()> Supervisor::on_sink_closed() {
  return [this] { boost::asio::post(control_, [this] { stop("a sink is closed"); }); };
}

std::unique_ptr<HttpServer> Supervisor::serve(Reloader& reloader) {
  served_reloader_ = &reloader;
  if (!config_.metrics) return nullptr;
  return serve_monitoring(control_, *config_.metrics,
                          {.sample = [this](const SampleWriter& writer) { sample_all(writer); },
                           .is_stopping = [this] { return stopping_; },
                           .is_ready = [this] { return is_ready(); },
                           .reload = std::bind_front(&Reloader::request, &reloader)});
}

bool Supervisor::run() {
  await_signal();
  schedule_chores();
  bool complete = false;
  std::thread input_thread([&] {
    complete = process_input();
    control_.stop();
  });
  try {
    control_.run();
  } catch (const std::exception& error) {
    give_up(error.what());
  }
  input_thread.join();
  memory_watch_.look(statistics());
  const auto records = written();
  log_info(fmt::format("stopped after writing {} record{}", records, records == 1 ? "" : "s"));
  if (supervised_outputs_.load()->is_stuck()) std::_Exit(complete ? EXIT_SUCCESS : EXIT_FAILURE);
  return complete;
}

void Supervisor::await_signal() {
  signals_.async_wait([this](const boost::system::error_code&, int number) {
    if (number == SIGHUP) {
      log_info("SIGHUP: reopening files and reloading");
      if (!stopping_) served_reloader_->request({});
      supervised_outputs_.load()->reopen();
    } else if (!asked_to_stop_at_) {
      asked_to_stop_at_ = steady_time();
      stop(number == SIGTERM ? "SIGTERM" : "SIGINT");
    } else if (steady_time() - *asked_to_stop_at_ >= kSignalEcho) {
      give_up("a second signal");
    }
    await_signal();
  });
}

void Supervisor::stop(std::string_view cause) {
  if (std::exchange(stopping_, true)) return;
  log_info(fmt::format("stopping: {}", cause));
  supervised_outputs_.load()->begin_stopping();
  stop_input();
}

void Supervisor::give_up(std::string_view cause) {
  log_error(fmt::format("stopped before all was done: {}", cause));
  if (Outputs* outputs = supervised_outputs_) outputs->abandon();
  std::_Exit(EXIT_FAILURE);
}

void Supervisor::schedule_chores() {
  chore_timer_.expires_after(kChoreInterval);
  chore_timer_.async_wait([this](const boost::system::error_code&) {
    supervised_outputs_.load()->flush_rejects();
    memory_watch_.look(statistics());
    schedule_chores();
  });
}

void Supervisor::sample_all(const SampleWriter& writer) {
  const std::vector sources(std::from_range, config_.sources | std::views::transform(&SourceConfig::name));
  sample_engine(statistics(), sources, wall_time(), writer);
  writer.gauge("weir_memory_limit_bytes", config_.engine.memory_bytes, "What the rules may hold.");
  sample(writer);
  served_reloader_->sample(writer);
  supervised_outputs_.load()->sample(writer);
  sample_process(writer);
}

}  // namespace weir

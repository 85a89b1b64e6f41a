#include "daemon/inputs.h"

#include <boost/asio/post.hpp>
#include <fmt/core.h>

#include <algorithm>

#include "daemon/resources.h"
#include "io/log.h"
#include "io/wall_clock.h"

namespace weir {
namespace {

/// Each tick wakes two threads, which is nearly all that an idle daemon costs.
constexpr std::chrono::milliseconds kTickInterval{20};
/// A tick that comes this late means that the thread was held up, and that input may be waiting.
constexpr std::chrono::milliseconds kStall{50};
/// File descriptors that connections may not take.
constexpr std::size_t kReservedDescriptors = 256;

std::size_t descriptors_for_connections() {
  const std::size_t limit = raise_descriptor_limit();
  return limit - std::min(limit / 2, kReservedDescriptors);
}

void fill_table(const SourceConfig& source, Engine& engine) {
  try {
    const std::uint64_t rows = load_table(*source.table, source.name, engine);
    log_info(fmt::format("source '{}' loaded {} rows", source.name, rows));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("source '{}': {}", source.name, error.what()));
  }
}

}  // namespace

Inputs::Inputs(const std::vector<SourceConfig>& sources, Engine& engine)
    : context_{io_, engine, std::make_shared<std::size_t>(descriptors_for_connections())} {
  for (const SourceConfig& source : sources) {
    names_.push_back(source.name);
    if (source.table) fill_table(source, engine);
  }
  for (const SourceConfig& source : sources) {
    if (source.table) continue;
    if (source.kafka) throw std::runtime_error("this version checks a kafka source, but cannot run it");
    try {
      sources_.emplace(source.name, source.open(source.name, context_));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("source '{}' {}", source.name, error.what()));
    }
    log_info(fmt::format("source '{}' listens on {}", source.name, sources_.at(source.name)->describe()));
  }
}

void Inputs::run() {
  schedule_tick();
  io_.run();
}

void Inputs::stop() {
  boost::asio::post(io_, [this] {
    stopping_ = true;
    for (const auto& [name, source] : sources_) source->stop();
  });
}

void Inputs::sample(const SampleWriter& writer) const {
  for (const auto& [name, source] : sources_) source->sample(writer.with("source", name));
}

void Inputs::schedule_tick() {
  tick_timer_.expires_after(kTickInterval);
  tick_timer_.async_wait([this](const boost::system::error_code&) {
    if (stopping_ &&
        std::ranges::all_of(sources_, [](const auto& entry) { return entry.second->is_drained(); }))
      return io_.stop();
    const Time now = wall_time();
    if (std::chrono::steady_clock::now() - tick_timer_.expiry() < kStall) context_.engine.tick(now);
    schedule_tick();
  });
}

}  // namespace weir

#include "daemon/inputs.h"

#include <boost/asio/packaged_task.hpp>
#include <boost/asio/post.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <future>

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

}  // namespace

Inputs::Inputs(const std::vector<SourceConfig>& sources, Engine& engine, StateStore* store)
    : context_{io_, engine, std::make_shared<std::size_t>(descriptors_for_connections()),
               store != nullptr ? &store->log() : nullptr} {
  for (const SourceConfig& source : sources) {
    if (source.table) continue;
    try {
      sources_.emplace(source.name, source.open(source.name, context_));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("source '{}' {}", source.name, error.what()));
    }
    log_info(fmt::format("source '{}' listens on {}", source.name, sources_.at(source.name)->describe()));
  }
  if (store == nullptr) return;
  store->read(EntryKind::source, [this](std::string_view name, std::string_view body) {
    if (const auto source = sources_.find(std::string(name)); source != sources_.end())
      source->second->restore(body);
  });
}

void Inputs::run(const std::function<void()>& between) {
  schedule_tick();
  while (io_.run_one() > 0) {
    // Ticks wait too, so that a slow disk makes no sender look quiet.
    if (context_.log != nullptr) context_.log->await_room();
    between();
  }
}

void Inputs::add_entries(LateEntries& entries) const {
  for (const auto& [name, source] : sources_) {
    entries.emplace_back([source_name = name, pack = source->save()](std::string& out) {
      if (const std::string body = pack ? pack() : ""; !body.empty())
        write_entry(out, EntryKind::source, source_name, body);
    });
  }
}

void Inputs::interrupt(const std::function<void()>& task) {
  boost::asio::post(io_, std::packaged_task<void()>(task)).get();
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

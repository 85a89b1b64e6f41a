#include "daemon/tables.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>
#include <xxhash.h>

#include "compiler/checked_rules.h"
#include "io/wall_clock.h"
#include "sources/file_bytes.h"

namespace weir {
namespace {

std::string describe_misfit(const std::vector<std::string>& sources, std::string_view detail = "") {
  const bool is_one = sources.size() == 1;
  return fmt::format("{} '{}': {} not fit{}; raise limits.memory", is_one ? "source" : "sources",
                     fmt::join(sources, "', '"), is_one ? "the table does" : "the tables do", detail);
}

/// A misfit is blamed on them all: the one at which the memory runs out may be small, and as it was.
std::vector<std::string> sources_of(const Config& config, const TableDigests& changes) {
  std::vector<std::string> names;
  for (const SourceConfig& source : config.sources) {
    if (source.table && changes.contains(source.table->entity)) names.push_back(source.name);
  }
  return names;
}

/// How much the state grows if these types get the trial's rows in place of their own.
std::uint64_t estimate_growth(const TableDigests& changes, const Statistics& live, const Statistics& trial) {
  double all_rows = 0;
  double more_rows = 0;
  for (const auto& [type, bytes] : trial.entity_bytes) {
    all_rows += static_cast<double>(bytes);
    const auto change = changes.find(type);
    if (change == changes.end() || change->second == 0) continue;
    more_rows += static_cast<double>(bytes);
    if (live.entity_bytes.contains(type)) more_rows -= static_cast<double>(live.entity_bytes.at(type));
  }
  // Hash tables and partial matches are taken to grow with the rows.
  return more_rows > 0
             ? static_cast<std::uint64_t>(more_rows / all_rows * static_cast<double>(trial.state_bytes))
             : 0;
}

std::string table_note(std::uint64_t digest) {
  std::string body;
  Packer{body}(digest);
  return body;
}

std::uint64_t table_digest(const TableOptions& table, const Type& type, std::uint64_t seed) {
  std::string outline;
  Packer pack(outline);
  pack(std::string_view(table.unwrap), table.path.extension() == ".csv");
  for (const Field& field : type.key) pack(std::string_view(field.path));
  for (const auto& [path, declared] : type.fields) pack(std::string_view(path), static_cast<int>(declared));
  // Rows that expire are renewed by every load.
  if (type.ttl) pack(wall_time());
  seed = XXH3_64bits_withSeed(outline.data(), outline.size(), seed);
  return XXH3_64bits_withSeed(table.content->data(), table.content->size(), seed) | 1;
}

class TrialOutput final : public Output {
  void records(Records /*records*/) override {}
  void reject(const Reject& /*reject*/) override {}
  void runaway(const std::vector<std::string>& /*rules*/) override {}
};

}  // namespace

void read_tables(Config& config) {
  for (SourceConfig& source : config.sources) {
    if (!source.table) continue;
    std::string content;
    try {
      const Engine::Reader file = read_file(source.table->path);
      while (content.size() <= config.engine.memory_bytes && append_read(file, content) > 0) {
      }
    } catch (const std::runtime_error& error) {
      throw TablesRefused(
          fmt::format("source '{}': {}: {}", source.name, source.table->path.string(), error.what()));
    }
    if (content.size() > config.engine.memory_bytes) throw TablesRefused(describe_misfit({source.name}));
    source.table->content = std::make_shared<const std::string>(std::move(content));
  }
}

Tables::Tables(Engine& engine, StateStore* store)
    : engine_(engine), log_(store != nullptr ? &store->log() : nullptr) {
  if (store == nullptr) return;
  store->read(EntryKind::table, [this](std::string_view type, std::string_view body) {
    loaded_[std::string(type)] = Unpacker(body).number();
  });
}

TableDigests Tables::changes(const Config& config, const Rules& rules) const {
  TableDigests digests;
  for (const auto& [type, digest] : loaded_) digests[type] = 0;
  for (const SourceConfig& source : config.sources) {
    if (!source.table) continue;
    const Type& type = rules.checked().types[*type_named(rules.checked(), source.table->entity)];
    digests[type.name] = table_digest(*source.table, type, digests[type.name]);
  }
  for (const auto& [type, digest] : loaded_) {
    if (digests[type] == digest) digests.erase(type);
  }
  return digests;
}

void Tables::require_room(const Config& config, const Rules& rules, const TableDigests& changes) const {
  const std::vector<std::string> sources = sources_of(config, changes);
  if (sources.empty()) return;
  EngineOptions options = config.engine;
  options.keeps_state = true;
  TrialOutput output;
  Engine scratch(rules, options, output);
  scratch.pause_state_rules(true);
  Tables trial(scratch, nullptr);
  trial.is_trial_ = true;
  for (const auto& [type, digest] : trial.changes(config, rules)) {
    if (!trial.fill(type, config)) throw TablesRefused(describe_misfit(sources));
  }

  engine_.flush();
  const Statistics live = engine_.statistics();
  const std::uint64_t growth = estimate_growth(changes, live, scratch.statistics());
  if (growth == 0 || live.state_bytes + growth <= options.memory_bytes) return;
  throw TablesRefused(describe_misfit(
      sources, fmt::format(" beside the present state, which would grow from {} to about {} bytes",
                           live.state_bytes, live.state_bytes + growth)));
}

void Tables::load(const Config& config, const TableDigests& changes, const std::function<void()>& first) {
  // Even with no changes, since a crash may have left the engine paused.
  const absl::Cleanup carry_on = [this] { engine_.pause_state_rules(false); };
  if (!changes.empty()) engine_.pause_state_rules(true);
  if (first) first();
  for (const auto& [type, digest] : changes) {
    note(type, 0);  // So that a crash half way has it loaded again, whatever the file holds by then.
    if (digest == 0) continue;
    if (!fill(type, config)) throw std::runtime_error(describe_misfit(sources_of(config, changes)));
    note(type, digest);
  }
}

bool Tables::fill(const std::string& type, const Config& config) {
  // All are opened first, because pruning keeps what has been written since the last opening.
  std::vector<std::pair<const SourceConfig*, std::unique_ptr<Sender>>> senders;
  for (const SourceConfig& source : config.sources) {
    if (!source.table || source.table->entity != type) continue;
    senders.emplace_back(
        &source,
        engine_.open_table(type, {.source = source.name, .name = source.table->path.string()}, wall_time()));
  }
  for (auto& [source, sender] : senders) {
    engine_.flush();
    Statistics before = engine_.statistics();
    const Engine::Reader lines = read_table(*source->table);
    for (std::string bytes; append_read(lines, bytes) > 0; bytes.clear()) {
      sender->send(bytes, wall_time());
      if (!sender->has_room([] {})) engine_.flush();
      if (log_ != nullptr) log_->await_room();
    }
    sender.reset();
    engine_.flush();
    Statistics after = engine_.statistics();
    if (after.refused_keys > before.refused_keys) return false;
    if (is_trial_) continue;
    log_info(fmt::format("source '{}' loaded {} rows", source->name,
                         after.sources[source->name].objects - before.sources[source->name].objects));
  }
  engine_.prune_table(type);
  engine_.flush();  // Every shard must have let go of the old rows before the limit holds again.
  return true;
}

void Tables::note(const std::string& type, std::uint64_t digest) {
  loaded_[type] = digest;
  if (log_ != nullptr) log_->add(EntryKind::table, type, table_note(digest));
}

void Tables::add_entries(LateEntries& entries) const {
  entries.emplace_back([loaded = loaded_](std::string& out) {
    for (const auto& [type, digest] : loaded) write_entry(out, EntryKind::table, type, table_note(digest));
  });
}

}  // namespace weir

#include "weir/engine.h"

#include "pipeline/scheduler.h"

namespace weir {
namespace {

std::shared_ptr<Chunk> message(Chunk::Kind kind, std::shared_ptr<SenderState> sender = {}, Time now = 0,
                               Block block = {}) {
  auto chunk = std::make_shared<Chunk>();
  chunk->kind = kind;
  chunk->sender = std::move(sender);
  chunk->now = now;
  chunk->block = std::move(block);
  return chunk;
}

class FramingSender final : public Sender {
 public:
  FramingSender(Scheduler& scheduler, std::shared_ptr<SenderState> state, std::size_t chunk_bytes, Time now)
      : scheduler_(scheduler), state_(std::move(state)), chunk_bytes_(chunk_bytes), now_(now) {}

  ~FramingSender() override {
    scheduler_.forget(*state_);
    submit(framer_.finish());
    scheduler_.submit(message(Chunk::Kind::close, state_, now_));
  }

  void send(std::string_view bytes, Time now) override {
    constexpr std::size_t kLargeRead = std::size_t{16} << 10;
    now_ = now;
    was_large_ = bytes.size() >= kLargeRead;
    for (std::size_t start = 0; start < bytes.size(); start += chunk_bytes_)
      submit(framer_.take(bytes.substr(start, chunk_bytes_)));
  }

  bool has_room(std::function<void()> resume) override {
    return scheduler_.has_room(*state_, std::move(resume));
  }

  void confirm(Confirmation done) override {
    submit(framer_.finish());
    std::shared_ptr<Chunk> request = message(Chunk::Kind::confirm, state_, now_);
    request->confirmation = std::move(done);
    scheduler_.submit(std::move(request));
  }

 private:
  void submit(std::optional<Block> block) {
    if (!block) return;
    std::shared_ptr<Chunk> lines = message(Chunk::Kind::lines, state_, now_, std::move(*block));
    lines->may_have_more = was_large_;
    scheduler_.submit(std::move(lines));
  }

  Scheduler& scheduler_;
  std::shared_ptr<SenderState> state_;
  std::size_t chunk_bytes_;
  Time now_;
  bool was_large_ = false;
  Framer framer_;
};

EngineOptions validated(const EngineOptions& options) {
  constexpr unsigned kMostWorkers = 256;
  if (options.workers == 0 || options.workers > kMostWorkers)
    throw std::invalid_argument("workers must be from 1 to 256");
  if (options.chunk_bytes == 0 || options.chunk_bytes > kMaxLineBytes)
    throw std::invalid_argument("a chunk must be from 1 byte to 4 MiB");
  return options;
}

}  // namespace

class Engine::Pipeline {
 public:
  Pipeline(Rules compiled, const EngineOptions& engine_options, Output& output)
      : rules(std::move(compiled)),
        options(validated(engine_options)),
        scheduler(rules.network(), options, output) {}

  std::shared_ptr<SenderState> open(SenderOptions sender_options, Time now,
                                    std::optional<TypeId> table = {}) {
    auto sender = std::make_shared<SenderState>();
    sender->options = std::move(sender_options);
    sender->table = table;
    sender->number = senders_++;
    scheduler.submit(message(Chunk::Kind::open, sender, now));
    return sender;
  }

  const Rules rules;
  const EngineOptions options;
  Scheduler scheduler;

 private:
  std::atomic<std::uint64_t> senders_{0};
};

Engine::Engine(Rules rules, const EngineOptions& options, Output& output)
    : pipeline_(std::make_unique<Pipeline>(std::move(rules), options, output)) {}

Engine::~Engine() = default;

std::unique_ptr<Sender> Engine::open(SenderOptions options, Time now) {
  return std::make_unique<FramingSender>(pipeline_->scheduler, pipeline_->open(std::move(options), now),
                                         pipeline_->options.chunk_bytes, now);
}

std::unique_ptr<Sender> Engine::open_table(std::string_view type, SenderOptions options, Time now) {
  const std::vector<Type>& types = pipeline_->rules.checked().types;
  const auto found = std::ranges::find(types, type, &Type::name);
  if (found == types.end() || !found->is_entity || !found->where)
    throw std::invalid_argument("'" + std::string(type) + "' is no entity type that a table can fill");
  return std::make_unique<FramingSender>(pipeline_->scheduler,
                                         pipeline_->open(std::move(options), now, found - types.begin()),
                                         pipeline_->options.chunk_bytes, now);
}

void Engine::read(SenderOptions options, const Reader& reader) {
  if (pipeline_->options.input != EngineOptions::Input::sorted_files)
    throw std::logic_error("Engine::read is for sorted files");
  const std::shared_ptr<SenderState> sender = pipeline_->open(std::move(options), 0);
  Framer framer;
  bool has_ended = false;
  pipeline_->scheduler.drain([&]() -> std::shared_ptr<Chunk> {
    if (has_ended) return message(Chunk::Kind::close, sender);
    std::optional<Block> block = framer.take(pipeline_->options.chunk_bytes, [&](std::span<char> room) {
      const std::size_t size = reader(room);
      has_ended = size == 0;
      return size;
    });
    if (has_ended) block = framer.finish();
    return block ? message(Chunk::Kind::lines, sender, 0, std::move(*block)) : nullptr;
  });
}

void Engine::tick(Time now) { pipeline_->scheduler.submit(message(Chunk::Kind::tick, {}, now)); }

void Engine::flush() { pipeline_->scheduler.flush(); }

void Engine::finish(Duration advance) {
  std::shared_ptr<Chunk> end = message(Chunk::Kind::finish);
  end->advance = advance;
  pipeline_->scheduler.submit(std::move(end));
  flush();
}

Statistics Engine::statistics() const {
  Statistics statistics{.rules = std::vector<RuleStatistics>(pipeline_->rules.checked().rules.size())};
  pipeline_->scheduler.add_statistics(statistics);
  return statistics;
}

}  // namespace weir

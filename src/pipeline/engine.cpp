#include "weir/engine.h"

#include "pipeline/continuity.h"

namespace weir {
namespace {

class FramingSender final : public Sender {
 public:
  FramingSender(Scheduler& scheduler, std::shared_ptr<SenderState> state, std::size_t chunk_bytes, Time now)
      : scheduler_(scheduler), state_(std::move(state)), chunk_bytes_(chunk_bytes), now_(now) {}

  ~FramingSender() override {
    scheduler_.forget(*state_);
    submit(framer_.finish());
    scheduler_.submit(make_message(Chunk::Kind::close, state_, now_));
  }

  void send(std::string_view bytes, Time now) override {
    constexpr std::size_t kLargeRead = std::size_t{16} << 10;
    now_ = now;
    was_large_ = bytes.size() >= kLargeRead;
    std::vector<std::shared_ptr<Chunk>> chunks;
    for (std::size_t start = 0; start < bytes.size(); start += chunk_bytes_) {
      if (std::optional<Block> block = framer_.take(bytes.substr(start, chunk_bytes_)))
        chunks.push_back(lines(std::move(*block)));
    }
    // Together: a worker that woke for each on the same core would take turns with this thread.
    scheduler_.submit(chunks);
  }

  bool has_room(std::function<void()> resume) override {
    return scheduler_.has_room(state_, std::move(resume));
  }

  void expect_more(bool has_more) override { scheduler_.expect_more(state_, has_more); }

  void confirm(Confirmation done) override {
    submit(framer_.finish());
    std::shared_ptr<Chunk> request = make_message(Chunk::Kind::confirm, state_, now_);
    request->confirmation = std::move(done);
    scheduler_.submit(std::move(request));
  }

 private:
  std::shared_ptr<Chunk> lines(Block block) const {
    std::shared_ptr<Chunk> chunk = make_message(Chunk::Kind::lines, state_, now_, std::move(block));
    chunk->may_have_more = was_large_;
    return chunk;
  }

  void submit(std::optional<Block> block) {
    if (block) scheduler_.submit(lines(std::move(*block)));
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
  if (options.keeps_state && options.input != EngineOptions::Input::streams)
    throw std::invalid_argument("only an engine for streams can keep state");
  return options;
}

}  // namespace

class Engine::Pipeline {
 public:
  Pipeline(Rules rules, const EngineOptions& engine_options, Output& output)
      : options(validated(engine_options)),
        scheduler(std::make_shared<Generation>(std::move(rules), std::nullopt, options, output), options),
        continuity(scheduler, options, output) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() { scheduler.stop(); }

  std::shared_ptr<SenderState> open(SenderOptions sender_options, Time now, std::string_view table = {}) {
    auto sender = std::make_shared<SenderState>();
    sender->options = std::move(sender_options);
    sender->table = table;
    sender->number = continuity.next_sender();
    scheduler.submit(make_message(Chunk::Kind::open, sender, now));
    return sender;
  }

  std::unique_ptr<Sender> frame(std::shared_ptr<SenderState> sender, Time now) {
    return std::make_unique<FramingSender>(scheduler, std::move(sender), options.chunk_bytes, now);
  }

  void require_table(std::string_view type) const {
    if (!find_table(continuity.latest_rules().checked(), type))
      throw std::invalid_argument("'" + std::string(type) + "' is no entity type that a table can fill");
  }

  const EngineOptions options;
  Scheduler scheduler;
  Continuity continuity;
};

Engine::Engine(Rules rules, const EngineOptions& options, Output& output)
    : pipeline_(std::make_unique<Pipeline>(std::move(rules), options, output)) {}

Engine::~Engine() = default;

std::unique_ptr<Sender> Engine::open(SenderOptions options, Time now) {
  return pipeline_->frame(pipeline_->open(std::move(options), now), now);
}

std::unique_ptr<Sender> Engine::open_table(std::string_view type, SenderOptions options, Time now) {
  pipeline_->require_table(type);
  return pipeline_->frame(pipeline_->open(std::move(options), now, type), now);
}

void Engine::prune_table(std::string_view type) {
  pipeline_->require_table(type);
  std::shared_ptr<Chunk> message = make_message(Chunk::Kind::prune);
  message->table = type;
  pipeline_->scheduler.submit(std::move(message));
}

void Engine::pause_state_rules(bool is_paused) {
  pipeline_->scheduler.submit(make_message(is_paused ? Chunk::Kind::pause : Chunk::Kind::carry_on));
}

void Engine::read(SenderOptions options, const Reader& reader) {
  if (pipeline_->options.input != EngineOptions::Input::sorted_files)
    throw std::logic_error("Engine::read is for sorted files");
  const std::shared_ptr<SenderState> sender = pipeline_->open(std::move(options), 0);
  Framer framer;
  pipeline_->scheduler.drain([&]() -> std::shared_ptr<Chunk> {
    if (framer.has_ended()) return make_message(Chunk::Kind::close, sender);
    std::optional<Block> block = framer.read(pipeline_->options.chunk_bytes, reader);
    return block ? make_message(Chunk::Kind::lines, sender, 0, std::move(*block)) : nullptr;
  });
}

void Engine::tick(Time now) { pipeline_->scheduler.submit(make_message(Chunk::Kind::tick, {}, now)); }

void Engine::flush() { pipeline_->scheduler.flush(); }

void Engine::finish(Duration advance) {
  std::shared_ptr<Chunk> end = make_message(Chunk::Kind::finish);
  end->advance = advance;
  pipeline_->scheduler.submit(std::move(end));
  flush();
}

Statistics Engine::statistics() const { return pipeline_->scheduler.statistics(); }

void Engine::reload(const Rules& rules) { pipeline_->continuity.reload(rules, true); }

void Engine::save(std::function<void(std::unique_ptr<Snapshot>)> taken) {
  pipeline_->continuity.save(std::move(taken));
}

void Engine::save_in_place(const std::function<void(std::string_view)>& write) {
  pipeline_->continuity.save_in_place(write);
}

void Engine::restore(const Reader& snapshot) { pipeline_->continuity.restore(snapshot); }

void Engine::replay(std::string_view entry) { pipeline_->continuity.replay(entry); }

std::unique_ptr<Sender> Engine::adopt(std::string_view source, std::string_view name, Time now) {
  std::shared_ptr<SenderState> sender = pipeline_->continuity.adopt(source, name);
  return sender ? pipeline_->frame(std::move(sender), now) : nullptr;
}

void Engine::resume(Time now) { pipeline_->continuity.resume(now); }

}  // namespace weir

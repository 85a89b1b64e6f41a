#include "kafka/outbox.h"

#include <fmt/core.h>

#include "io/log.h"

namespace weir {

void Outbox::add(const std::string& sink, SinkBatch batch) {
  bytes_ += batch.lines.size();
  letters_.push_back({sink, std::make_shared<const SinkBatch>(std::move(batch))});
}

void Outbox::push(const std::vector<UnitSink>& sinks, LocalOutputs& outputs, std::uint64_t round) {
  for (; pushed_ < letters_.size(); ++pushed_) {
    Letter& letter = letters_[pushed_];
    letter.round = round;
    if (const auto sink = std::ranges::find(sinks, letter.sink, &UnitSink::name);
        sink != sinks.end() && !sink->kafka) {
      outputs.push(letter.sink, letter.batch);
    } else {
      log_warning(fmt::format("dropped {} records that waited for sink '{}', which is no longer configured",
                              letter.batch->records, letter.sink));
    }
  }
}

void Outbox::drop_first() {
  bytes_ -= letters_.front().batch->lines.size();
  letters_.pop_front();
}

void Outbox::release(std::uint64_t round) {
  for (; pushed_ > 0 && letters_.front().round <= round; --pushed_, --saved_, ++dropped_) drop_first();
}

void Outbox::save(Packer& out, bool is_whole) {
  if (is_whole) saved_ = dropped_ = 0;
  out(std::exchange(dropped_, 0), letters_.size() - saved_);
  for (; saved_ < letters_.size(); ++saved_)
    out(letters_[saved_].sink, letters_[saved_].batch->lines, letters_[saved_].batch->read_at);
}

void Outbox::restore(Unpacker& in) {
  std::uint64_t dropped = in.number();
  require_sound(dropped <= letters_.size());
  for (; dropped > 0; --dropped) drop_first();
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::string sink(in.text());
    const std::string_view lines = in.text();
    add(sink, SinkBatch::of(lines, in.integer()));
  }
  saved_ = letters_.size();
}

}  // namespace weir

#include "pipeline/log_entry.h"

namespace weir {

void pack_sender(const SenderState& sender, Packer& out) {
  const SenderOptions& options = sender.options;
  out(sender.number, options.source, options.name, options.reorder, options.idle, options.future,
      sender.table);
}

std::shared_ptr<SenderState> unpack_sender(Unpacker& in) {
  auto sender = std::make_shared<SenderState>();
  sender->number = in.number();
  sender->options = {.source = std::string(in.text()),
                     .name = std::string(in.text()),
                     .reorder = in.integer(),
                     .idle = in.integer(),
                     .future = in.integer()};
  sender->table = in.text();
  return sender;
}

void append_to_log(const Chunk& message, InputLog& log) {
  using enum Chunk::Kind;
  if (message.kind == save) return log.cut();
  if (message.kind == confirm || message.kind == restore) return;
  std::string head;
  Packer out(head);
  out(static_cast<int>(message.kind), message.now);
  if (message.kind == open) {
    pack_sender(*message.sender, out);
  } else if (message.sender) {
    out(message.sender->number);
  }
  if (message.kind == lines) out(message.may_have_more);
  if (message.kind == finish) out(message.advance);
  if (message.kind == prune) out(message.table);
  if (message.kind == resume) out(message.follows_wall);
  log.append(head, message.kind == reload ? message.rules_source : message.block.text);
}

std::shared_ptr<Chunk> read_log_entry(std::string_view entry, Senders& senders) {
  using enum Chunk::Kind;
  Unpacker in(entry);
  const std::uint64_t number = in.number();
  require_sound(number <= static_cast<std::uint64_t>(carry_on));
  const auto kind = static_cast<Chunk::Kind>(number);
  std::shared_ptr<Chunk> message = make_message(kind, {}, in.integer());
  if (kind == open) {
    message->sender = unpack_sender(in);
    senders[message->sender->number] = message->sender;
  } else if (kind <= abandon) {
    const auto sender = senders.find(in.number());
    require_sound(sender != senders.end());
    message->sender = sender->second;
    if (kind == close || kind == abandon) senders.erase(sender);
  }
  if (kind == lines) {
    message->may_have_more = in.flag();
    require_sound(in.rest().ends_with('\n'));
    message->block = *Framer().take(in.rest());
  }
  if (kind == finish) message->advance = in.integer();
  if (kind == prune) message->table = in.text();
  if (kind == resume) message->follows_wall = in.flag();
  if (kind == reload) message->rules_source = in.rest();
  return message;
}

}  // namespace weir

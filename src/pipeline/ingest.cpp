#include "pipeline/ingest.h"

#include <fmt/core.h>

#include <cstring>
#include <ranges>

#include "core/json.h"
#include "pipeline/object_time.h"

namespace weir {
namespace {

/// Other cores may have read this memory. Taking it back in one sweep costs far less than line by line.
void claim(std::span<std::byte> memory) { explicit_bzero(memory.data(), memory.size()); }

template <class T>
void reserve(std::vector<T>& vector, std::size_t size, bool is_shared) {
  vector.reserve(size);
  if (is_shared) claim({reinterpret_cast<std::byte*>(vector.data()), size * sizeof(T)});
}

std::string shown(const Value& value) {
  constexpr std::size_t kMostShown = 60;
  std::string text;
  write_json(value, text);
  return text.size() <= kMostShown ? text : "the value";
}

}  // namespace

Ingest::Ingest(const Network& network, const AlphaNetworks& alpha, Seat seat, EngineOptions::Input input)
    : network_(network),
      seat_(seat),
      is_stream_(input == EngineOptions::Input::streams),
      has_time_(network.has_time()),
      reader_(network.input_fields),
      matcher_(alpha.input),
      rule_errors_(network.rules.rules.size()),
      seen_(network.input_fields.size()),
      unseen_(std::from_range, std::views::iota(0UZ, network.input_fields.size())),
      items_per_byte_(seat.workers) {}

void Ingest::parse(Chunk& chunk) {
  chunk_ = &chunk;
  if (!chunk.sender->table.empty()) table_ = find_table(network_.rules, chunk.sender->table);
  latest_usable_ = is_stream_ ? after(chunk.now, chunk.sender->options.future) : kNever - 1;
  previous_time_ = kNoTime;
  time_without_field_ = is_stream_ ? chunk.now : (has_time_ ? kNoTime : 0);
  const auto bytes = static_cast<double>(chunk.block.text.size());
  constexpr double kMargin = 1.125;
  const bool is_shared = seat_.workers > 1;
  reserve(chunk.arrivals, static_cast<std::size_t>(bytes * objects_per_byte_ * kMargin) + 2, is_shared);
  chunk.lanes.resize(seat_.workers);
  for (std::uint32_t worker = 0; worker < seat_.workers; ++worker) {
    const auto items = static_cast<std::size_t>(bytes * items_per_byte_[worker] * kMargin);
    if (items == 0) continue;
    reserve(chunk.lanes[worker].items, items, is_shared);
    const std::span<std::byte> columns = chunk.lanes[worker].arena.reserve(items * 2 * sizeof(Value));
    if (is_shared) claim(columns);
  }

  chunk.lines = reader_.read(chunk.block.text, *this);

  chunk.objects_read += static_cast<std::uint32_t>(chunk.arrivals.size());
  objects_per_byte_ = static_cast<double>(chunk.arrivals.size()) / bytes;
  for (std::uint32_t worker = 0; worker < seat_.workers; ++worker) {
    items_per_byte_[worker] = static_cast<double>(chunk.lanes[worker].items.size()) / bytes;
    chunk.items += chunk.lanes[worker].items.size();
  }
  std::erase_if(unseen_, [&](std::size_t field) {
    if (reader_.has_seen(field)) seen_[field].store(true, std::memory_order_relaxed);
    return reader_.has_seen(field);
  });
}

// These two fill their records in place: one built aside and then copied stalls on its own narrow stores.
[[gnu::always_inline]] inline void Ingest::arrive(const ObjectReader::Line& line, Time own_time) {
  Arrival& arrival = chunk_->arrivals.emplace_back();
  arrival.time = own_time == kNoTime ? chunk_->now : own_time;
  arrival.offset = static_cast<std::uint32_t>(line.text.data() - chunk_->block.text.data());
  arrival.line = line.number;
  arrival.has_own_time = own_time == kNoTime ? 0 : 1;
}

[[gnu::always_inline]] inline void Ingest::send_to(PortId id, Time own_time) {
  const Port& port = network_.ports[id];
  project(network_.layouts[port.layout], context_, seat_, [&](std::span<const Value> row, Route route) {
    const bool to_all = route.worker == Item::kEveryWorker;
    const std::span lanes = to_all ? std::span(chunk_->lanes) : std::span(&chunk_->lanes[route.worker], 1);
    const Value* const columns = copy_row(row, lanes.front().arena, true);

    for (Lane& lane : lanes) {
      Item& item = lane.items.emplace_back();

      item.columns = columns;
      item.time = own_time;
      item.port = id;
      item.hash = route.hash;
      item.object = chunk_->objects() - 1;
      item.worker = route.worker;
      item.stage = static_cast<std::uint16_t>(port.stage);
    }
  });
  if (context_.errors != 0) [[unlikely]]
    charge_errors(id, std::exchange(context_.errors, 0));
}

void Ingest::object(const ObjectReader::Line& line, Value* slots) {
  Chunk& chunk = *chunk_;
  scratch_.reset();
  slots[network_.time_slot] = {};
  context_.fact = slots;
  if (!chunk.sender->table.empty()) [[unlikely]]
    return table_row(line, slots);
  matcher_.match(context_);
  for (const std::uint32_t filter : matcher_.failed_with_error())
    charge_errors(network_.input.targets[filter], 1);

  const std::span<const std::uint32_t> passed = matcher_.passed();
  std::size_t types = 0;
  bool has_keys = true;
  for (; types < passed.size() && passed[types] < network_.type_keys.size(); ++types)
    has_keys &= !has_null_key(passed[types], slots);
  chunk.untyped += types == 0 ? 1 : 0;

  const std::optional<TimeSlot>& time_slot = time_slot_of(network_, passed);
  const Time time = time_slot ? read_time(time_slot, slots) : time_without_field_;
  const bool has_own_time = time != kNoTime && time <= latest_usable_;
  if (has_own_time) {
    slots[network_.time_slot] = Value::of_time(time);
  } else if (is_stream_ && event_may_lack_time(network_, passed.first(types))) {
    slots[network_.time_slot] = Value::of_time(chunk.now);
  }
  chunk.is_ascending &= has_own_time && time >= std::exchange(previous_time_, time);

  arrive(line, has_own_time ? time : kNoTime);

  const bool is_sound = has_own_time && has_keys;
  const Faults faults = is_sound ? Faults{} : diagnose(line, slots, passed.first(types), time);
  for (const std::uint32_t filter : passed.subspan(types)) {
    const PortId port = network_.input.targets[filter];
    if (!is_sound && is_barred(network_.ports[port], slots, faults)) [[unlikely]]
      continue;
    send_to(port, has_own_time ? time : kNoTime);
  }
}

void Ingest::table_row(const ObjectReader::Line& line, const Value* slots) {
  arrive(line, kNoTime);
  chunk_->is_ascending = false;
  if (!table_) return;  // A reload has taken the type away.
  const TypeId type = *table_;
  if (has_null_key(type, slots)) return void(diagnose(line, slots, {&type, 1}, kNoTime));
  // Writes are the last of the ports.
  const auto writes = std::ranges::lower_bound(network_.ports, Port::Kind::write, {}, &Port::kind);
  for (auto port = static_cast<PortId>(writes - network_.ports.begin()); port < network_.ports.size();
       ++port) {
    if (network_.ports[port].type == type) send_to(port, kNoTime);
  }
}

void Ingest::reject(const ObjectReader::Line& line, RejectReason reason, std::string_view cause) {
  ++chunk_->objects_read;
  chunk_->bad_lines.push_back({line.number, reason, std::string(cause), line.text});
}

bool Ingest::has_null_key(TypeId type, const Value* slots) const {
  return std::ranges::any_of(network_.type_keys[type],
                             [&](std::uint32_t slot) { return slots[slot].is_null(); });
}

Ingest::Faults Ingest::diagnose(const ObjectReader::Line& line, const Value* slots,
                                std::span<const std::uint32_t> types, Time time) {
  if (types.empty()) return {};
  const std::vector<Type>& all = network_.rules.types;
  const std::optional<TimeSlot>& time_slot = time_slot_of(network_, types);
  const Value written = time_slot ? slots[time_slot->slot] : Value();
  const auto keyless = std::ranges::find_if(types, [&](TypeId type) { return has_null_key(type, slots); });
  const bool has_event = std::ranges::any_of(types, [&](TypeId type) { return !all[type].is_entity; });
  const bool is_borrowed = borrows_time(network_, types);
  // The clock stands in for a borrowed time. The time of arrival would move the clock past every Sigma event
  // that is still on its way.
  const bool needs_time = has_event ? !event_may_lack_time(network_, types) : !is_borrowed;
  Faults faults{.no_time = needs_time && (time == kNoTime || time > latest_usable_),
                .null_key = keyless != types.end()};
  const bool is_wrong = faults.no_time && !written.is_null();
  faults.bad_time = is_wrong && !is_borrowed;

  const auto report = [&](RejectReason reason, std::string cause) {
    chunk_->bad_lines.push_back({line.number, reason, std::move(cause), line.text});
  };
  const std::string_view field =
      time_slot ? std::string_view(network_.input_fields[time_slot->slot].path) : "";
  if (faults.null_key) {
    const Type& type = all[*keyless];
    std::size_t part = 0;
    while (!slots[network_.type_keys[*keyless][part]].is_null()) ++part;
    report(RejectReason::null_key,
           fmt::format("the key field '{}' of type '{}' is missing or null", type.key[part].path, type.name));
  } else if (is_wrong && time == kNoTime) {
    report(RejectReason::unreadable_time,
           fmt::format("{} in '{}' cannot be read as a time", shown(written), field));
  } else if (is_wrong) {
    report(RejectReason::future_time,
           fmt::format("{} in '{}' is too far ahead of the wall clock", shown(written), field));
  } else if (faults.no_time && has_event) {
    report(RejectReason::missing_time,
           time_slot ? fmt::format("the time field '{}' is missing or null", field)
                     : fmt::format("the rules name no `time` for type '{}'", all[types.front()].name));
  }
  return faults;
}

bool Ingest::is_barred(const Port& port, const Value* slots, Faults faults) const {
  if (port.kind == Port::Kind::write) return faults.bad_time || has_null_key(port.type, slots);
  return faults.no_time && port.tolerance;
}

void Ingest::charge_errors(PortId port, std::uint64_t errors) {
  if (port == kNoId) return;
  for (const RuleId rule : network_.ports[port].rules) rule_errors_[rule].add(errors, context_.last_error);
}

void Ingest::add_statistics(Statistics& statistics) const {
  for (RuleId rule = 0; rule < rule_errors_.size(); ++rule) rule_errors_[rule].report(statistics.rules[rule]);
}

}  // namespace weir

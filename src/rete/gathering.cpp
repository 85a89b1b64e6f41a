#include "rete/gathering.h"

#include "core/packing.h"

namespace weir {
namespace {

/// The others make numbers of what they are given, or, like `distinct`, can keep their own copies.
bool points_to_members(AggregateFunction function) {
  using enum AggregateFunction;
  return function == min || function == max || function == oldest || function == newest ||
         function == collect;
}

}  // namespace

Gathering::Gathering(const Node& node, Counter* bytes)
    : node_(node), bytes_(bytes), parts_(node.results.size()) {
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const Result& result = node.results[i];
    if (result.argument)
      parts_[i].accumulator = make_savable_accumulator(result.function, result.parameter, bytes != nullptr);
  }
  if (bytes_ != nullptr) recount();
}

Gathering::~Gathering() {
  if (bytes_ != nullptr) bytes_->subtract(counted_);
}

void Gathering::add(Context& context) {
  constexpr std::uint64_t kRecountEvery = 16;
  bool must_recount = ++size_ % kRecountEvery == 0;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    if (!parts_[i].accumulator) continue;
    const Result& result = node_.results[i];
    Value value = result.argument(context);
    if (bytes_ != nullptr && value.borrows()) {
      must_recount = true;  // One copy can outweigh all the rest.
      if (points_to_members(result.function)) value = keep(parts_[i], result, value, context);
    }
    if (!parts_[i].accumulator->add(++order_, value)) context.note_error(Accumulator::kWrongType);
  }
  if (bytes_ != nullptr && must_recount) recount();
}

bool Gathering::can_grow() const {
  return std::ranges::any_of(
      parts_, [](const Part& part) { return part.accumulator && part.accumulator->can_grow(); });
}

Value Gathering::keep(Part& part, const Result& result, const Value& value, Context& context) {
  if (!part.copies) part.copies = std::make_unique<Copies>();
  Copies& copies = *part.copies;
  constexpr std::size_t kWorthCompacting = 4096;
  if (copies.arena.capacity() > copies.compact_at + kWorthCompacting) compact(part, result, context);
  return copy(value, copies.arena);
}

/// Starts again from the result, which for these functions is all that matters of the members so far.
void Gathering::compact(Part& part, const Result& result, Context& context) {
  Arena arena;
  const Value so_far = copy(part.accumulator->result(context), arena);
  part.accumulator->clear();
  for (const Value& member :
       result.function == AggregateFunction::collect ? so_far.list() : std::span(&so_far, 1)) {
    part.accumulator->add(++order_, member);
  }
  part.copies->arena = std::move(arena);
  part.copies->compact_at = 4 * part.copies->arena.capacity();
}

void Gathering::recount() {
  std::size_t bytes = sizeof(Gathering);
  for (const Part& part : parts_) {
    if (part.accumulator)
      bytes += Accumulator::kUsualBytes + part.accumulator->members_kept() * 2 * sizeof(Value) +
               part.accumulator->copied_bytes();
    if (part.copies) bytes += part.copies->arena.capacity();
  }
  bytes_->add(bytes - std::exchange(counted_, bytes));
}

void Gathering::bind(Context& context, Value* registers) const {
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    registers[node_.results[i].target] =
        parts_[i].accumulator ? parts_[i].accumulator->result(context) : Value::of_unsigned(size_);
  }
}

void Gathering::clear() {
  size_ = 0;
  for (const Part& part : parts_) {
    if (part.accumulator) part.accumulator->clear();
  }
}

void Gathering::save(Value* columns, Arena& arena) const {
  *columns++ = Value::of_unsigned(size_);
  std::vector<Value> saved;
  for (const Part& part : parts_) {
    if (!part.accumulator) continue;
    saved.clear();
    part.accumulator->save(saved, arena);
    *columns++ = Value::of_list(arena.copy_of(saved));
  }
}

void Gathering::load(const Value* columns) {
  size_ = columns++->large();
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    Part& part = parts_[i];
    if (!part.accumulator) continue;
    Value saved = *columns++;
    require_sound(saved.is_list());
    if (points_to_members(node_.results[i].function) && std::ranges::any_of(saved.list(), &Value::borrows)) {
      part.copies = std::make_unique<Copies>();
      saved = copy(saved, part.copies->arena);
    }
    part.accumulator->load(saved.list());
    order_ = std::max<std::uint64_t>(order_, saved.list().size());
  }
  recount();
}

}  // namespace weir

#include "rete/gathering.h"

namespace weir {

Gathering::Gathering(const Node& node, bool keeps_values) : node_(node), keeps_values_(keeps_values) {
  for (const Result& result : node.results) {
    accumulators_.push_back(
        result.argument ? Accumulator::make(result.function, result.parameter, Accumulator::Removal::never)
                        : nullptr);
  }
}

void Gathering::add(Context& context) {
  ++size_;
  for (std::size_t i = 0; i < accumulators_.size(); ++i) {
    if (!accumulators_[i]) continue;
    const Value value = node_.results[i].argument(context);
    if (!accumulators_[i]->add(size_, keeps_values_ ? copy(value, kept_) : value)) ++context.errors;
  }
}

void Gathering::bind(Context& context, Value* registers) const {
  for (std::size_t i = 0; i < accumulators_.size(); ++i) {
    registers[node_.results[i].target] =
        accumulators_[i] ? accumulators_[i]->result(context) : Value::of_unsigned(size_);
  }
}

void Gathering::clear() {
  size_ = 0;
  for (const auto& accumulator : accumulators_) {
    if (accumulator) accumulator->clear();
  }
}

}  // namespace weir

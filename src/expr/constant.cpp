#include "expr/constant.h"

#include <fmt/core.h>

#include <stdexcept>
#include <unordered_map>

#include "core/equality.h"
#include "core/field.h"
#include "core/json.h"
#include "expr/expr.h"

namespace weir {
namespace {

void append_word(std::uint64_t word, std::string& out) {
  out.append(reinterpret_cast<const char*>(&word), sizeof word);
}

void serialize(const Value& value, std::string& out) {
  append_word(value.high_bits(), out);
  if (!value.borrows()) {
    append_word(value.low_bits(), out);
  } else if (value.is_list()) {
    for (const Value& item : value.list()) serialize(item, out);
  } else if (value.kind() == Value::Kind::map) {
    for (const auto& [key, item] : value.map()) {
      serialize(key, out);
      serialize(item, out);
    }
  } else {
    out += value.text();
  }
}

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("#{:016x}{:016x}", hash.high64, hash.low64);
}

/// The constants in use, by signature.
class ConstantPool {
 public:
  std::shared_ptr<const Constant> intern(const Value& value, const std::string& signature) {
    const std::lock_guard lock(mutex_);
    if (constants_.size() >= sweep_at_) {
      std::erase_if(constants_, [](const auto& entry) { return entry.second.expired(); });
      sweep_at_ = 2 * constants_.size() + 64;
    }
    std::weak_ptr<const Constant>& slot = constants_[signature];
    std::shared_ptr<const Constant> constant = slot.lock();
    if (!constant) slot = constant = std::make_shared<const Constant>(value, signature);
    return constant;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::weak_ptr<const Constant>> constants_;
  std::size_t sweep_at_ = 0;
};

}  // namespace

std::shared_ptr<const Constant> Constant::of(const Value& value) {
  static ConstantPool pool;
  std::string bytes;
  serialize(value, bytes);
  return pool.intern(value, digest(bytes));
}

std::shared_ptr<const Constant> Constant::select(const std::string& path) const {
  // Null would otherwise come to own itself.
  if (!is_object(*value_)) return of({});
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const Constant>& slot = selected_[path];
  Arena arena;
  if (!slot) slot = of(lookup(*value_, path, arena));
  return slot;
}

std::string abbreviate(std::string text) { return text.size() <= 64 ? std::move(text) : digest(text); }

std::string_view require_text(const Value& item, std::string_view what) {
  if (item.is_text()) return item.text();
  throw std::invalid_argument(
      fmt::format("{} must be text, in quotes, but this is {}", what, to_literal(item)));
}

}  // namespace weir

#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <typeindex>

#include "core/value.h"

namespace weir {

/// A value known at load time, with all that has been worked out from it. Thread-safe.
class Constant {
 public:
  /// Copies the value. Identical values that are in use at once share one Constant.
  static std::shared_ptr<const Constant> of(const Value& value);
  Constant(const Value& value, std::string signature) : value_(value), signature_(std::move(signature)) {}

  const Value& operator*() const { return *value_; }
  /// Short text that is the same only for identical values.
  const std::string& signature() const { return signature_; }
  /// What `lookup` finds at a dotted path that is not empty. Each path is looked up once.
  std::shared_ptr<const Constant> select(const std::string& path) const;

  /// The one `T(value)`, such as a ValueSet. It lives as long as this constant, and may point
  /// into it. Throws what T's constructor throws.
  template <class T>
  const T& prepared() const {
    const std::lock_guard lock(mutex_);
    auto& slot = prepared_[typeid(T)];
    if (!slot) slot = std::make_shared<const T>(*value_);
    return *static_cast<const T*>(slot.get());
  }

 private:
  OwnedValue value_;
  std::string signature_;
  mutable std::mutex mutex_;
  mutable std::map<std::type_index, std::shared_ptr<const void>> prepared_;
  mutable std::map<std::string, std::shared_ptr<const Constant>> selected_;
};

/// Short text as it is, and longer text as a 128-bit hash that is the same in every process.
std::string abbreviate(std::string text);

/// The text of one of a constant's elements. Throws std::invalid_argument, which says that it should be
/// `what`.
std::string_view require_text(const Value& item, std::string_view what);

/// The elements of a list, or else the value alone.
inline std::span<const Value> one_or_many(const Value& value) {
  return value.is_list() ? value.list() : std::span(&value, 1);
}

}  // namespace weir

#pragma once

#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include "core/json.h"

namespace weir {

/// Seeded choices for property tests.
class Chooser {
 public:
  explicit Chooser(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  std::string pick(std::initializer_list<const char*> texts) { return texts.begin()[below(texts.size())]; }

  /// From `least` to `most` of what `make` gives, with `separator` between them.
  template <class Make>
  std::string several(std::size_t least, std::size_t most, const char* separator, const Make& make) {
    std::string text;
    for (std::size_t i = 0, count = least + below(most - least + 1); i < count; ++i)
      text += (i == 0 ? "" : separator) + make();
    return text;
  }

 private:
  std::mt19937 random_;
};

inline std::string as_json(const Value& value) {
  std::string text;
  write_json(value, text);
  return text;
}

}  // namespace weir

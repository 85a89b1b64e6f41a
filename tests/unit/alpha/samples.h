#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include "core/json.h"
#include "core/wide_vectors.h"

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

inline std::string random_text(Chooser& choose, std::size_t least, std::size_t most) {
  return choose.several(least, most, "",
                        [&] { return choose.pick({"a", "b", "A", "ab", "abab", "é", "s", "."}); });
}

inline std::string random_regex(Chooser& choose, int depth) {
  const auto item = [&]() -> std::string {
    if (choose.one_in(20)) return choose.pick({"(?i)", "(?-i)", "^", "$", R"(\b)", R"(\Qa|\E)", "{", "]"});
    std::string text = choose.pick({"a", "b", "ab", "abab", "A", "é", "s", "ss", R"(\.)"});
    if (choose.one_in(5))
      text = choose.pick({".", "[ab]", "[^]a|]", "[[:alpha:]]", R"([\]a])", R"(\x61)", R"(\x{62})", R"(\141)",
                          R"(\pL)", R"(\p{Latin})", R"(\w)"});
    if (depth > 0 && choose.one_in(4))
      text = choose.pick({"(", "(?:", "(?i:"}) + random_regex(choose, depth - 1) + ")";
    return text + (choose.one_in(4) ? choose.pick({"*", "+", "?", "+?", "{2}", "{0,2}", "{,2}"}) : "");
  };
  return choose.several(1, choose.one_in(3) ? 3 : 1, "|", [&] { return choose.several(1, 4, "", item); });
}

/// Runs a test with each kind of vectors that this processor has.
class WithEachVectorWidth : public testing::TestWithParam<Vectors> {
 protected:
  void SetUp() override {
    if (GetParam() > widest_) GTEST_SKIP() << "this processor lacks them";
    widest_vectors = GetParam();
  }
  void TearDown() override { widest_vectors = widest_; }

 private:
  Vectors widest_ = widest_vectors;
};

inline std::string as_json(const Value& value) {
  std::string text;
  write_json(value, text);
  return text;
}

}  // namespace weir

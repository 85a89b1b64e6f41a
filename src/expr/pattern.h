#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace weir {

/// RE2 syntax that is found in a text exactly if the glob fits all of it. `*` is any run of characters, `?`
/// any one, and all else stands for itself.
std::string glob_to_regex(std::string_view glob);

/// UTF-8, case-sensitive and silent. Throws std::invalid_argument with a message for the user.
std::unique_ptr<const re2::RE2> compile_regex(std::string_view pattern);

/// The second argument of `matches`, which holds if a pattern is found anywhere in the text.
class RegexSet {
 public:
  /// One pattern or a list of them. Throws std::invalid_argument with a message for the user.
  explicit RegexSet(const Value& patterns);
  explicit RegexSet(const std::vector<std::string>& patterns);
  RegexSet(RegexSet&&) noexcept;
  ~RegexSet();

  bool matches(std::string_view text) const;

 private:
  std::vector<std::unique_ptr<const re2::RE2>> regexes_;
};

}  // namespace weir

#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"
#include "expr/literal_set.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace weir {

/// RE2 syntax that is found in a text exactly if the glob fits all of it. `*` is any run of characters, `?`
/// any one, and all else stands for itself.
std::string glob_to_regex(std::string_view glob);

/// UTF-8, case-sensitive and silent. Throws std::invalid_argument with a message for the user.
std::unique_ptr<const re2::RE2> compile_regex(std::string_view pattern);

/// One pattern, to be sought anywhere in a text. Thread-safe.
///
/// RE2 builds an automaton as it goes, which costs some 15 µs and 6 kB before it pays. Of thousands of
/// patterns behind their literals most are seldom tried, so each starts out with RE2's bounded backtracking
/// instead.
class Regex {
 public:
  explicit Regex(std::unique_ptr<const re2::RE2> valid);
  ~Regex();

  bool is_in(std::string_view text) const;

 private:
  mutable std::unique_ptr<const re2::RE2> usual_;
  std::unique_ptr<const re2::RE2> backtracking_;  ///< If it is set, `usual_` is made on demand.
  std::string pattern_;
  mutable std::once_flag made_;
  mutable std::atomic<int> tries_ = 0;
};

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
  std::vector<std::unique_ptr<const Regex>> regexes_;
};

/// The second argument of `glob`. Globs that are a plain prefix, suffix or part need no regex.
class GlobSet {
 public:
  /// One glob or a list of them, which must outlive it. Throws std::invalid_argument.
  explicit GlobSet(const Value& globs);

  bool matches(std::string_view text) const;

 private:
  struct ByShape;
  explicit GlobSet(ByShape globs);

  Literals wholes_;  ///< Sorted.
  PrefixSet prefixes_;
  SuffixSet suffixes_;
  SubstringSet parts_;
  RegexSet others_;
};

/// The second argument of `extract`.
class Extractor {
 public:
  /// Throws std::invalid_argument with a message for the user.
  explicit Extractor(const Value& pattern);
  ~Extractor();

  /// The first group of the first match, or all of the match if there are no groups. Null if there is none.
  Value extract(std::string_view text) const;

 private:
  std::unique_ptr<const re2::RE2> regex_;
};

}  // namespace weir

#include "rete/alpha_literals.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <utility>

namespace weir {
namespace {

using Choices = std::vector<LiteralChoice>;

std::size_t shortest_literal(const LiteralChoice& choice) {
  std::size_t shortest = SIZE_MAX;
  for (const SearchLiteral& literal : choice) shortest = std::min(shortest, literal.text.size());
  return shortest;
}

/// Errs only towards requiring less: whatever it does not follow ends a literal, or the whole analysis.
class RegexLiteralReader {
 public:
  explicit RegexLiteralReader(std::string_view regex) : rest_(regex) {}

  Choices read() {
    Choices choices = alternatives();
    return lost_ ? Choices() : choices;
  }

 private:
  enum class Repeat : std::uint8_t { once, at_least_once, maybe_never };
  static constexpr int kMaxNesting = 64;
  static constexpr std::string_view kLetters = "^abcdefghijklmnopqrstuvwxyz";

  Choices alternatives() {
    Choices branch = sequence();
    if (!rest_.starts_with('|')) return branch;
    LiteralChoice either;
    bool all_have_one = true;
    for (;; branch = sequence()) {
      if (branch.empty()) {
        all_have_one = false;
      } else {
        const LiteralChoice& best = *std::ranges::max_element(branch, {}, shortest_literal);
        either.insert(either.end(), best.begin(), best.end());
      }
      if (!accept("|")) return all_have_one ? Choices{either} : Choices();
    }
  }

  Choices sequence() {
    Choices choices;
    std::string run;
    const auto end_run = [&] {
      if (!run.empty()) choices.push_back({{std::exchange(run, {}), caseless_}});
    };
    while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
      if (accept("(")) {
        end_run();
        const Choices inner = group();
        if (repeat() != Repeat::maybe_never) choices.insert(choices.end(), inner.begin(), inner.end());
        continue;
      }
      const std::string_view character = literal_character();
      const Repeat times = repeat();
      if (times != Repeat::maybe_never) run += character;
      if (times != Repeat::once || character.empty()) end_run();
    }
    end_run();
    return choices;
  }

  Choices group() {
    if (accept("?P<") || accept("?<")) {
      skip_past('>');
    } else if (accept("?")) {
      if (take_all_of("imsU-").contains('i')) caseless_ = true;
      if (accept(")")) {
        // In `a(?i)*` the star belongs to the a.
        if (repeat() != Repeat::once) give_up();
        return {};
      }
      accept(":");
    }
    if (++nesting_ > kMaxNesting) give_up();
    Choices inner = alternatives();
    --nesting_;
    if (!accept(")")) give_up();
    return inner;
  }

  /// Takes one item that is no group. Empty unless it stands for exactly one character.
  std::string_view literal_character() {
    if (accept("\\")) return escaped_character();
    if (accept("[")) {
      skip_class();
      return {};
    }
    if (accept(".") || accept("^") || accept("$")) return {};
    std::size_t size = 1;
    while (size < rest_.size() && (rest_[size] & 0xc0) == 0x80) ++size;
    const std::string_view character = take(size);
    return caseless_ && size > 1 ? std::string_view() : character;
  }

  std::string_view escaped_character() {
    const std::string_view code = take(1);
    if (code.empty() || !absl::ascii_isalnum(code[0])) return code;
    if (code == "Q") {
      give_up();
    } else if (code == "x" || code == "p" || code == "P") {
      if (accept("{")) {
        skip_past('}');
      } else {
        take(code == "x" ? 2 : 1);
      }
    } else if (absl::ascii_isdigit(code[0])) {
      take_all_of("01234567");
    }
    return {};
  }

  void skip_class() {
    accept("^");
    accept("]");
    while (!rest_.empty() && !accept("]")) {
      if (rest_.starts_with("-[:")) {
        give_up();
      } else if (accept("[:")) {
        if (!take_all_of(kLetters).empty()) accept(":]");
      } else {
        take(rest_[0] == '\\' ? 2 : 1);
      }
    }
  }

  Repeat repeat() {
    Repeat times = Repeat::once;
    while (true) {
      if (accept("+")) {
        times = std::max(times, Repeat::at_least_once);
      } else if (accept("*") || accept("?")) {
        times = Repeat::maybe_never;
      } else if (accept("{")) {
        take_all_of("0123456789,");
        accept("}");
        times = Repeat::maybe_never;
      } else {
        return times;
      }
    }
  }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_all_of(std::string_view bytes) { return take(rest_.find_first_not_of(bytes)); }
  bool accept(std::string_view text) { return rest_.starts_with(text) && !take(text.size()).empty(); }
  void skip_past(char byte) {
    take(rest_.find(byte));
    take(1);
  }
  void give_up() {
    lost_ = true;
    rest_ = {};
  }

  std::string_view rest_;
  int nesting_ = 0;
  bool caseless_ = false;
  bool lost_ = false;
};

}  // namespace

std::vector<LiteralChoice> required_literals(std::string_view regex) {
  // A choice beyond the best few rules out too little to be worth a look.
  constexpr std::size_t kMostChoices = 4;
  Choices choices = RegexLiteralReader(regex).read();
  std::ranges::sort(choices, std::greater(), shortest_literal);
  if (choices.size() > kMostChoices) choices.resize(kMostChoices);
  return choices;
}

}  // namespace weir

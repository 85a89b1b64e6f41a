#pragma once

#include <cstdint>
#include <vector>

#include "expr/text_test.h"
#include "rete/alpha_marks.h"
#include "rete/alpha_tests.h"

namespace weir {

/// Works out subjects and tests for the fact in hand, each at most once. Whenever an answer that came with
/// an error is used, the context's count of errors goes up.
class AlphaExaminer {
 public:
  explicit AlphaExaminer(const AlphaTests& tests);

  void start(Context& context) {
    context_ = &context;
    ++fact_;
  }
  Context& context() const { return *context_; }

  const Value& value(std::uint32_t subject) {
    const Subject& known = subjects_[subject];
    return known.fact == fact_ && !known.with_error ? known.answer : compute(subject);
  }
  /// The finder's literals that occur in a value. Valid until the next call.
  const MarkSet& search(const SubstringFinder& finder, const Value& subject);
  bool holds(TestId id);

  /// Visits what a test on text would look at.
  template <class Visit>
  void for_each_text(const Value& subject, const Visit& visit) {
    bool wrong_type = false;
    any_text(subject, wrong_type, [&](std::string_view text) {
      visit(text);
      return false;
    });
    if (wrong_type) ++context_->errors;
  }

 private:
  struct Subject {
    Value answer;
    std::uint64_t fact = 0;
    bool with_error = false;
  };

  /// With thousands of rules, the time goes to cache misses. So a verdict lies beside all that most tests
  /// need.
  struct alignas(32) Test {
    Value text;
    std::uint64_t fact = 0;
    std::uint32_t operand = 0;  ///< The subject, or where its parts start in `parts_`.
    AlphaTest::Kind kind = AlphaTest::Kind::opaque;
    char middle = 0;  ///< Of the text. It spares most comparisons that fail a load of the rest.
    bool answer = false;
    bool with_error = false;
  };
  static constexpr TestId kEndOfParts = UINT32_MAX;

  template <class Remembered, class Work>
  const auto& recall(Remembered& remembered, const Work& work);
  const Value& compute(std::uint32_t subject);
  bool decide(TestId id);
  bool has_part(const Test& test, bool verdict);
  bool compare(TestId id);

  const AlphaTests& definitions_;
  Context* context_ = nullptr;
  std::uint64_t fact_ = 0;
  std::vector<Subject> subjects_;
  std::vector<Test> tests_;
  std::vector<TestId> parts_;
  MarkSet literals_;
};

}  // namespace weir

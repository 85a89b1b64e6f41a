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
    const Remembered<Value>& known = values_[subject];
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
  template <class Answer>
  struct Remembered {
    Answer answer;
    bool with_error = false;
    std::uint64_t fact = 0;
  };

  template <class Answer, class Work>
  const Answer& recall(Remembered<Answer>& remembered, const Work& work);
  const Value& compute(std::uint32_t subject);
  bool decide(const AlphaTest& test);
  bool compare(const AlphaTest& test);

  const AlphaTests& tests_;
  Context* context_ = nullptr;
  std::uint64_t fact_ = 0;
  std::vector<Remembered<Value>> values_;
  std::vector<Remembered<bool>> verdicts_;
  MarkSet literals_;
};

}  // namespace weir

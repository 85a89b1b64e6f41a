#include "rete/alpha_examiner.h"

#include <algorithm>

namespace weir {

AlphaExaminer::AlphaExaminer(const AlphaTests& tests)
    : tests_(tests),
      values_(tests.subjects.size()),
      verdicts_(tests.tests.size()),
      literals_(tests.literals) {}

template <class Answer, class Work>
const Answer& AlphaExaminer::recall(Remembered<Answer>& remembered, const Work& work) {
  if (remembered.fact != fact_) {
    const std::uint64_t errors = context_->errors;
    work(remembered.answer);
    remembered.fact = fact_;
    remembered.with_error = context_->errors != errors;
  } else if (remembered.with_error) {
    ++context_->errors;
  }
  return remembered.answer;
}

const Value& AlphaExaminer::compute(std::uint32_t subject) {
  const AlphaSubject& definition = tests_.subjects[subject];
  if (definition.slot != AlphaSubject::kComputed) return context_->fact[definition.slot];
  return recall(values_[subject], [&](Value& value) { value = definition.evaluator(*context_); });
}

const MarkSet& AlphaExaminer::search(const SubstringFinder& finder, const Value& subject) {
  literals_.clear();
  for_each_text(subject, [&](std::string_view text) { finder.find(text, literals_); });
  return literals_;
}

bool AlphaExaminer::holds(TestId id) {
  return recall(verdicts_[id], [&](bool& verdict) { verdict = decide(tests_.tests[id]); });
}

bool AlphaExaminer::decide(const AlphaTest& test) {
  const auto part_holds = [this](TestId part) { return holds(part); };
  switch (test.kind) {
    case AlphaTest::Kind::all_of:
      return std::ranges::all_of(test.parts, part_holds);
    case AlphaTest::Kind::any_of:
      return std::ranges::any_of(test.parts, part_holds);
    case AlphaTest::Kind::negation:
      return !holds(test.parts[0]);
    case AlphaTest::Kind::opaque:
      return test.evaluator.holds(*context_);
    case AlphaTest::Kind::substring:
    case AlphaTest::Kind::fragment:
      return !search(*test.literals, value(test.subject)).marked().empty();
    default:
      return compare(test);
  }
}

bool AlphaExaminer::compare(const AlphaTest& test) {
  const Value& subject = value(test.subject);
  if (subject.is_text() && test.text.is_text()) {
    if (test.kind == AlphaTest::Kind::prefix) return subject.text().starts_with(test.text.text());
    return test.kind == AlphaTest::Kind::suffix ? subject.text().ends_with(test.text.text())
                                                : subject.text() == test.text.text();
  }
  const Value* const registers = std::exchange(context_->registers, &subject);
  const bool verdict = test.evaluator.holds(*context_);
  context_->registers = registers;
  return verdict;
}

}  // namespace weir

#include "rete/alpha_examiner.h"

#include <algorithm>

namespace weir {

AlphaExaminer::AlphaExaminer(const AlphaTests& tests)
    : tests_(tests),
      values_(tests.subjects.size()),
      verdicts_(tests.tests.size()),
      fragments_(tests.fragments) {
  for (const AlphaSubject& subject : tests.subjects)
    substrings_.push_back({MarkSet(subject.substrings.size())});
}

template <class Answer, class Compute>
const Answer& AlphaExaminer::recall(Remembered<Answer>& remembered, const Compute& compute) {
  if (remembered.fact != fact_) {
    const std::uint64_t errors = context_->errors;
    compute(remembered.answer);
    remembered.fact = fact_;
    remembered.with_error = context_->errors != errors;
  } else if (remembered.with_error) {
    ++context_->errors;
  }
  return remembered.answer;
}

const Value& AlphaExaminer::value(std::uint32_t subject) {
  const AlphaSubject& definition = tests_.subjects[subject];
  if (definition.slot != AlphaSubject::kComputed) return context_->fact[definition.slot];
  return recall(values_[subject], [&](Value& value) { value = definition.evaluator(*context_); });
}

const MarkSet& AlphaExaminer::substrings(std::uint32_t subject) {
  return recall(substrings_[subject], [&](MarkSet& found) {
    found.clear();
    for_each_text(value(subject),
                  [&](std::string_view text) { tests_.subjects[subject].substrings.find(text, found); });
  });
}

const MarkSet& AlphaExaminer::fragments(const SubstringFinder& finder, const Value& subject) {
  fragments_.clear();
  for_each_text(subject, [&](std::string_view text) { finder.find(text, fragments_); });
  return fragments_;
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
      return has_literal(test);
    case AlphaTest::Kind::fragment:
      return !fragments(*test.fragments, value(test.subject)).marked().empty();
    default:
      return compare(test);
  }
}

bool AlphaExaminer::has_literal(const AlphaTest& test) {
  const MarkSet& found = substrings(test.subject);
  if (test.literals.size() <= found.marked().size() * 4)
    return std::ranges::any_of(test.literals, [&](std::uint32_t literal) { return found.has(literal); });
  return std::ranges::any_of(found.marked(), [&](std::uint32_t literal) {
    return std::ranges::binary_search(test.literals, literal);
  });
}

bool AlphaExaminer::compare(const AlphaTest& test) {
  const Value* const registers = std::exchange(context_->registers, &value(test.subject));
  const bool verdict = test.evaluator.holds(*context_);
  context_->registers = registers;
  return verdict;
}

}  // namespace weir

#include "rete/alpha_examiner.h"

#include "core/byte_mask.h"

namespace weir {

AlphaExaminer::AlphaExaminer(const AlphaTests& tests)
    : definitions_(tests), subjects_(tests.subjects.size()), literals_(tests.literals) {
  tests_.reserve(tests.tests.size());
  for (const AlphaTest& test : tests.tests) {
    tests_.push_back({.text = test.text, .operand = test.subject, .kind = test.kind});
    if (test.text.is_text() && !test.text.text().empty())
      tests_.back().middle = test.text.text()[test.text.text().size() / 2];
    if (test.kind < AlphaTest::Kind::all_of) continue;
    tests_.back().operand = static_cast<std::uint32_t>(parts_.size());
    parts_.append_range(test.parts);
    parts_.push_back(kEndOfParts);
  }
}

template <class Remembered, class Work>
const auto& AlphaExaminer::recall(Remembered& remembered, const Work& work) {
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
  const AlphaSubject& definition = definitions_.subjects[subject];
  if (definition.slot != AlphaSubject::kComputed) return context_->fact[definition.slot];
  return recall(subjects_[subject], [&](Value& value) { value = definition.evaluator(*context_); });
}

const MarkSet& AlphaExaminer::search(const SubstringFinder& finder, const Value& subject) {
  literals_.clear();
  for_each_text(subject, [&](std::string_view text) { finder.find(text, literals_); });
  return literals_;
}

bool AlphaExaminer::holds(TestId id) {
  return recall(tests_[id], [&](bool& verdict) { verdict = decide(id); });
}

bool AlphaExaminer::has_part(const Test& test, bool verdict) {
  for (const TestId* part = &parts_[test.operand]; *part != kEndOfParts; ++part) {
    if (holds(*part) == verdict) return true;
  }
  return false;
}

bool AlphaExaminer::decide(TestId id) {
  switch (const Test& test = tests_[id]; test.kind) {
    case AlphaTest::Kind::all_of:
      return !has_part(test, false);
    case AlphaTest::Kind::any_of:
      return has_part(test, true);
    case AlphaTest::Kind::negation:
      return !has_part(test, true);
    case AlphaTest::Kind::opaque:
      return definitions_.tests[id].evaluator.holds(*context_);
    default:
      return compare(id);
  }
}

bool AlphaExaminer::compare(TestId id) {
  const Test& quick = tests_[id];
  const Value& subject = value(quick.operand);
  if (subject.is_text() && quick.text.is_text()) {
    const std::string_view text = subject.text();
    const std::string_view part = quick.text.text();
    if (part.size() > text.size()) return false;
    const auto is_at = [&](std::size_t start) {
      return part.empty() ||
             (text[start + part.size() / 2] == quick.middle && text.substr(start).starts_with(part));
    };
    if (quick.kind == AlphaTest::Kind::equal) return text.size() == part.size() && is_at(0);
    if (quick.kind == AlphaTest::Kind::prefix) return is_at(0);
    if (quick.kind == AlphaTest::Kind::suffix) return is_at(text.size() - part.size());
    return has_text(text, part);
  }
  const AlphaTest& test = definitions_.tests[id];
  if (test.literals) return !search(*test.literals, subject).marked().empty();
  const Value* const registers = std::exchange(context_->registers, &subject);
  const bool verdict = test.evaluator.holds(*context_);
  context_->registers = registers;
  return verdict;
}

}  // namespace weir

#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "expr/evaluator.h"
#include "rete/alpha_substrings.h"

namespace weir {

using TestId = std::uint32_t;

/// An expression that tests compare with constants. It is computed at most once for each fact.
struct AlphaSubject {
  static constexpr std::uint32_t kComputed = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t slot = kComputed;  ///< Where it is in the fact, if it is a bare field.
  Evaluator evaluator;
  std::string name;
  bool parses_object = false;  ///< Whether it takes the whole object apart, which costs more than all else.
};

/// A condition on one fact, shared by all the filters that have it.
struct AlphaTest {
  enum class Kind : std::uint8_t {
    // Those with a subject, which an index can find.
    equal,      ///< `subject == constant`.
    among,      ///< `subject in constant`.
    holder,     ///< `constant in subject`.
    range,      ///< The subject is a number within bounds.
    prefix,     ///< `startsWith`.
    suffix,     ///< `endsWith`.
    substring,  ///< One of `literals` occurs in the subject.
    fragment,   ///< The same, for literals so short that they are in most texts.
    network,    ///< `inCidr`.
    domain,     ///< `inDomain`.
    // The others.
    on_subject,  ///< Any other comparison of a subject with a constant.
    opaque,
    all_of,
    any_of,
    negation,
  };

  Kind kind = Kind::opaque;
  std::uint32_t subject = 0;
  std::shared_ptr<const Constant> constant;
  /// Decides the test, unless it has `parts` or `literals`. It reads the subject from register 0.
  Evaluator evaluator;
  std::vector<TestId> parts;
  std::shared_ptr<const SubstringFinder> literals;
  Value text;  ///< What it compares with or searches for, if that is one text, in its exact case.
  /// A range holds between these and fails outside them. On a bound, which may be rounded, `evaluator`
  /// decides.
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  bool is_indexable() const { return kind < Kind::on_subject; }
};

/// Filters, broken down into distinct tests. A test comes after its parts.
struct AlphaTests {
  std::vector<AlphaSubject> subjects;
  std::vector<AlphaTest> tests;
  std::vector<std::vector<TestId>> filters;  ///< For each, the tests that must all hold.
  std::size_t literals = 0;                  ///< How many all the tests have together.
};

AlphaTests find_alpha_tests(const std::vector<std::vector<ExprPtr>>& filters, const Locator& locate);

}  // namespace weir

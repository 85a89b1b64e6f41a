#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "rete/alpha_examiner.h"

namespace weir {

/// Finds, among many tests of one family on one subject, those that hold. For ranges it also finds those
/// that only might.
class AlphaIndex {
 public:
  struct Entry {
    const AlphaTest* test = nullptr;
    std::uint32_t target = 0;
  };

  /// Tests whose kinds have the same family can share an index.
  static AlphaTest::Kind family(AlphaTest::Kind kind) {
    return kind == AlphaTest::Kind::among ? AlphaTest::Kind::equal : kind;
  }
  static bool is_exact(AlphaTest::Kind kind) { return kind != AlphaTest::Kind::range; }
  /// Such as "hash on", to be followed by the subject.
  static std::string_view method(AlphaTest::Kind kind);
  /// How many keys a test adds to an index.
  static std::size_t key_count(const AlphaTest& test);

  /// The tests must outlive it.
  static std::unique_ptr<const AlphaIndex> make(std::span<const Entry> entries);
  virtual ~AlphaIndex() = default;

  /// Adds the targets of the tests that it finds. Counts an error if any of its tests might have one.
  virtual void find(const Value& subject, AlphaExaminer& examiner, MarkSet& targets) const = 0;
};

}  // namespace weir

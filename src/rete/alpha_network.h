#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "expr/evaluator.h"

namespace weir {

/// Finds which of many filters a fact passes, at a cost that does not grow with their number.
/// Immutable, and shared between threads.
class AlphaNetwork {
 public:
  /// Tests that must all hold. They read only kThis, and never the clock. None means that every fact passes.
  using Filter = std::vector<ExprPtr>;

  /// One thread's working memory and results.
  class Matcher {
   public:
    explicit Matcher(const AlphaNetwork& network);
    Matcher(Matcher&&) noexcept;
    ~Matcher();

    /// Tests `context.fact`, and leaves `context.errors` as it was.
    void match(Context& context);
    /// The indexes of the filters that it passed, ascending.
    const std::vector<std::uint32_t>& passed() const { return passed_; }
    /// The filters in whose tests an error came up.
    const std::vector<std::uint32_t>& failed_with_error() const { return failed_with_error_; }

   private:
    struct State;
    std::unique_ptr<State> state_;
    std::vector<std::uint32_t> passed_;
    std::vector<std::uint32_t> failed_with_error_;
  };

  /// `locate` is called during this call only, and gives places in the fact. The first `types` filters are
  /// those of types, whose tests come first in the other filters that have them too.
  AlphaNetwork(const std::vector<Filter>& filters, const Locator& locate, std::size_t types = 0);
  AlphaNetwork(AlphaNetwork&&) noexcept;
  ~AlphaNetwork();

  /// How a filter is found, such as "hash on kind, hash on port, prefix of path"; empty if it is tried on
  /// every fact.
  std::string describe(std::uint32_t filter) const;

 private:
  struct Nodes;
  std::unique_ptr<const Nodes> nodes_;
};

}  // namespace weir

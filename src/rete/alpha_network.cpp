#include "rete/alpha_network.h"

#include <algorithm>

#include "core/equality.h"
#include "core/number.h"
#include "rete/alpha_program.h"

namespace weir {

struct AlphaNetwork::Nodes {
  Nodes(const std::vector<Filter>& filters, const Locator& locate, std::size_t types)
      : tests(find_alpha_tests(filters, locate)), program(plan_alpha_program(tests, types)) {
    for (const Filter& filter : filters) {
      auto& evaluators = as_written.emplace_back();
      for (const ExprPtr& test : filter) evaluators.emplace_back(test, locate);
    }
  }

  AlphaTests tests;
  AlphaProgram program;
  std::vector<std::vector<Evaluator>> as_written;
};

struct AlphaNetwork::Matcher::State {
  explicit State(const Nodes& network)
      : nodes(network),
        examiner(network.tests),
        blocks(network.program.steps.size()),
        sieve(network.program.sieve),
        suspects(network.as_written.size()) {}

  /// Runs `work`, which is part of a step, and notes whose errors any that come up may be.
  template <class Work>
  void watch(const AlphaStep& step, const Work& work) {
    const std::uint64_t errors = examiner.context().errors;
    work();
    if (examiner.context().errors != errors) [[unlikely]]
      suspect(step);
  }

  [[gnu::noinline]] void suspect(const AlphaStep& step) {
    for (const std::uint32_t filter : nodes.program.dependents[step.dependents]) suspects.add(filter);
  }

  [[gnu::noinline]] bool examine(const AlphaStep& step) {
    bool verdict = false;
    watch(step, [&] { verdict = examiner.holds(step.id); });
    return verdict;
  }

  bool equals(const AlphaStep& step, const Value& value) {
    if (value.same_bits(step.constant)) return true;
    if (value.is_null()) return false;
    return value.is_list() ? examine(step) : equal(value, step.constant);
  }

  bool is_in_range(const AlphaStep& step, const Value& value) {
    if (!value.is_number()) return !value.is_null() && examine(step);
    const double number = to_real(value);
    if (number == step.low || number == step.high) return examine(step);
    return std::min(number - step.low, step.high - number) > 0;
  }

  static bool may_be_in_bounds(const AlphaStep& step, const Value& value) {
    if (!value.is_number()) return !value.is_null();
    const double number = to_real(value);
    return std::min(number - step.low, step.high - number) >= 0;
  }

  bool has_affix(const AlphaStep& step, const Value& value) {
    if (!value.is_text()) return !value.is_null() && examine(step);
    return step.action == AlphaStep::Do::prefix ? value.text().starts_with(step.constant.text())
                                                : value.text().ends_with(step.constant.text());
  }

  void consult_index(const AlphaStep& step, const Value* fact, MarkSet& targets) {
    watch(step, [&] {
      const Value& subject =
          step.slot == AlphaSubject::kComputed ? examiner.value(step.subject) : fact[step.slot];
      nodes.program.indexes[step.id]->find(subject, examiner, targets);
    });
  }

  /// Gives the step after the sieve's.
  [[gnu::noinline]] const AlphaStep* sift(const AlphaStep* step, const Value* fact) {
    for (; step->action == AlphaStep::Do::gather; ++step) consult_index(*step, fact, sieve.found);
    nodes.program.sieve.sift(sieve, blocks);
    return step + 1;
  }

  [[gnu::always_inline]] void run(const Value* fact, std::vector<std::uint32_t>& passed) {
    const AlphaStep* const steps = nodes.program.steps.data();
    blocks.clear();
    std::size_t blocks_done = 0;
    const AlphaStep* step = steps + nodes.program.root;
    // A branch lets the processor run ahead on its guess, where a computed step would make it wait.
    const auto go_on = [&step](bool holds) {
      if (holds != step->negated) [[unlikely]] {
        ++step;
      } else {
        step += step->size;
      }
    };
    // Commonest first: a switch's indirect jump costs more than these comparisons.
    using Do = AlphaStep::Do;
    while (true) {
      if (step->action == Do::equal) [[likely]] {
        go_on(equals(*step, fact[step->slot]));
      } else if (step->action == Do::end) [[likely]] {
        if (blocks_done == blocks.marked().size()) return;
        step = steps + blocks.marked()[blocks_done++];
      } else if (step->action == Do::pass) [[likely]] {
        passed.push_back(step++->id);
      } else if (step->action == Do::search) [[likely]] {
        consult_index(*step++, fact, blocks);
      } else if (step->action == Do::bounds) {
        go_on(may_be_in_bounds(*step, fact[step->slot]));
      } else if (step->action == Do::range) {
        go_on(is_in_range(*step, fact[step->slot]));
      } else if (step->action == Do::gather) {
        step = sift(step, fact);
      } else {
        go_on(step->action == Do::test ? examine(*step) : has_affix(*step, fact[step->slot]));
      }
    }
  }

  /// The tree tries tests in its own order, so it can meet an error that a filter guards against, as
  /// `n != 0 && 1 / n > 2` does. Only one that comes up in the written order counts.
  [[gnu::noinline]] void confirm_errors(Context& context, std::vector<std::uint32_t>& confirmed) {
    for (const std::uint32_t filter : suspects.marked()) {
      const std::uint64_t errors = context.errors;
      for (const Evaluator& test : nodes.as_written[filter]) {
        if (!test.holds(context)) break;
      }
      if (context.errors != errors) confirmed.push_back(filter);
    }
    std::ranges::sort(confirmed);
    suspects.clear();
  }

  const Nodes& nodes;
  AlphaExaminer examiner;
  MarkSet blocks;  ///< Those that indexes have led to.
  AlphaSieve::State sieve;
  MarkSet suspects;
};

AlphaNetwork::Matcher::Matcher(const AlphaNetwork& network)
    : state_(std::make_unique<State>(*network.nodes_)) {}
AlphaNetwork::Matcher::Matcher(Matcher&&) noexcept = default;
AlphaNetwork::Matcher::~Matcher() = default;

void AlphaNetwork::Matcher::match(Context& context) {
  State& state = *state_;
  const std::uint64_t errors = context.errors;
  passed_.clear();
  failed_with_error_.clear();
  state.examiner.start(context);
  state.run(context.fact, passed_);
  if (passed_.size() > 1 && !std::ranges::is_sorted(passed_)) std::ranges::sort(passed_);
  if (context.errors != errors) [[unlikely]] {
    state.confirm_errors(context, failed_with_error_);
    context.errors = errors;
  }
}

AlphaNetwork::AlphaNetwork(const std::vector<Filter>& filters, const Locator& locate, std::size_t types)
    : nodes_(std::make_unique<Nodes>(filters, locate, types)) {}
AlphaNetwork::AlphaNetwork(AlphaNetwork&&) noexcept = default;
AlphaNetwork::~AlphaNetwork() = default;

std::string AlphaNetwork::describe(std::uint32_t filter) const {
  return nodes_->program.descriptions[filter];
}

}  // namespace weir

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "weir/engine.h"

namespace weir {
namespace {

struct Discard final : Output {
  void records(Records /*records*/) override {}
  void reject(const Reject& bad) override { ADD_FAILURE() << bad.cause; }
  void runaway(const std::vector<std::string>& /*rules*/) override { ADD_FAILURE(); }
};

/// Each key is new, and comes as an `a` and 10 ms later as a `b`.
class NewKeys : public testing::TestWithParam<const char*> {};

TEST_P(NewKeys, MemoryLevelsOff) {
  Discard output;
  Engine engine(Rules::parse(fmt::format(R"(
time: {{field: ts, format: ms}}
types:
  a: {{where: kind == 'a'}}
  b: {{where: kind == 'b'}}
  thing: {{where: kind == 'a' || kind == 'b', key: [k], delete: kind == 'b'}}
  brief: {{where: kind == 'a', key: [k], ttl: 1s}}
  made: {{key: [k]}}
rules:
  - {{name: r, {}}}
)",
                                         GetParam())),
                {.input = EngineOptions::Input::sorted_files, .workers = 2}, output);
  const auto sender = engine.open({}, 0);
  int key = 0;
  const auto bytes_after = [&](int keys) {
    std::string lines;
    for (const int end = key + keys; key < end; ++key) {
      for (const auto& [kind, delay] : {std::pair('a', 0), std::pair('b', 10)}) {
        lines += fmt::format(R"({{"kind":"{}","ts":{},"k":"a key too long to lie inline {}"}})", kind,
                             key * 20 + delay, key) +
                 '\n';
      }
    }
    sender->send(lines, 0);
    engine.flush();
    return engine.statistics().rules.front().state_bytes;
  };
  const std::uint64_t early = bytes_after(1000);
  EXPECT_GT(early, 0);
  // Waits that ended early are swept a few thousand at a time.
  EXPECT_LT(bytes_after(30'000), early + 600'000);
}

TEST(LongWindow, KeepsOnlyWhatItsResultsNeed) {
  struct Last final : Output {
    void records(Records batch) override { text = batch.text; }
    void reject(const Reject& bad) override { ADD_FAILURE() << bad.cause; }
    void runaway(const std::vector<std::string>& /*rules*/) override { ADD_FAILURE(); }
    std::string text;
  } output;
  Engine engine(Rules::parse(R"(
time: ts
types: {hit: {where: true}}
rules:
  - name: r
    when:
      - aggregate: hit
        every: 1d
        compute: {a: oldest(url), b: newest(url), c: min(url), d: max(url), e: distinct(host), f: 'collect(url, 2)'}
        as: w
)"),
                {.input = EngineOptions::Input::sorted_files}, output);
  std::string lines;
  for (int i = 10'000; i < 30'000; ++i)
    lines +=
        fmt::format(R"({{"ts":1,"url":"/a/long/path/{}","host":"host-{}.example.org"}})", i, i % 3) + '\n';
  engine.open({}, 0)->send(lines, 0);
  engine.flush();
  EXPECT_LT(engine.statistics().rules.front().state_bytes, 100'000);
  engine.finish(24 * 60 * kMinute);
  EXPECT_TRUE(output.text.ends_with(
      R"({"a":"/a/long/path/10000","b":"/a/long/path/29999","c":"/a/long/path/10000",)"
      R"("d":"/a/long/path/29999","e":3,"f":["/a/long/path/29998","/a/long/path/29999"]}}})"
      "\n"))
      << output.text;
}

TEST(SlidingWindow, CountsWhatItsAggregatesKeep) {
  constexpr int kEvents = 1000;
  const auto bytes_with = [](std::string_view aggregate, Duration advance) {
    Discard output;
    Engine engine(Rules::parse(fmt::format(
                      "{{time: ts, types: {{a: {{where: true}}}}, rules: [{{name: r, when: "
                      "[{{aggregate: a, last: 1s, compute: {{v: '{}'}}, as: g}}, {{test: g.v < 0}}]}}]}}",
                      aggregate)),
                  {.input = EngineOptions::Input::sorted_files}, output);
    std::string lines;
    for (int n = 0; n < kEvents; ++n) lines += fmt::format(R"({{"ts":1,"n":{}}})", n) + '\n';
    engine.open({}, 0)->send(lines, 0);
    engine.finish(advance);
    return engine.statistics().rules.front().state_bytes;
  };
  for (const std::string_view keeping : {"distinct(n)", "percentile(n, 50)"}) {
    EXPECT_GE(bytes_with(keeping, 0), bytes_with("sum(n)", 0) + kEvents * sizeof(std::int64_t));
    EXPECT_EQ(bytes_with(keeping, kMinute), bytes_with("sum(n)", kMinute));
  }
}

constexpr std::size_t kTextBytes = 10'000;

/// What one aggregate holds after events that each have a long text of their own.
std::uint64_t bytes_after_texts(std::string_view window, std::string_view aggregate, int events,
                                Duration advance = 0) {
  Discard output;
  Engine engine(Rules::parse(fmt::format(
                    "{{time: ts, types: {{a: {{where: true}}}}, rules: [{{name: r, when: "
                    "[{{aggregate: a, {}, compute: {{v: '{}'}}, as: g}}, {{test: g.v != null}}]}}]}}",
                    window, aggregate)),
                {.input = EngineOptions::Input::sorted_files}, output);
  std::string lines;
  for (int n = 0; n < events; ++n)
    lines += fmt::format(R"({{"ts":1,"text":"{:x<{}}"}})", n, kTextBytes) + '\n';
  engine.open({}, 0)->send(lines, 0);
  engine.finish(advance);
  return engine.statistics().rules.front().state_bytes;
}

TEST(CopiedText, CountsFromTheFirstMemberOfAGroup) {
  for (const std::string_view keeping : {"distinct(text)", "collect(text)"}) {
    for (const int events : {3, 32})
      EXPECT_GE(bytes_after_texts("every: 1d", keeping, events), events * kTextBytes) << keeping;
  }
}

TEST(CopiedText, CountsBesideTheEventsOfASlidingWindow) {
  constexpr int kEvents = 20;
  EXPECT_GE(bytes_after_texts("last: 1s", "distinct(text)", kEvents), kTextBytes * kEvents * 2);
  EXPECT_LT(bytes_after_texts("last: 1s", "distinct(text)", kEvents, kMinute), kTextBytes);
}

TEST(CopiedText, CountsForADerivedEntityAndItsSupport) {
  constexpr int kDerivedKeys = 20;
  Discard output;
  Engine engine(Rules::parse(fmt::format(R"(
time: ts
types:
  thing: {{where: true, key: [k], delete: gone}}
  made: {{key: [k]}}
rules:
  - {{name: r, when: [{{match: thing, as: t}}], then: [{{derive: made, set: {{k: t.k, text: "'{:x<{}}'"}}}}]}}
)",
                                         "", kTextBytes)),
                {.input = EngineOptions::Input::sorted_files}, output);
  const auto sender = engine.open({}, 0);
  const auto bytes_after = [&](bool gone) {
    std::string lines;
    for (int key = 0; key < kDerivedKeys; ++key)
      lines += fmt::format(R"({{"ts":1,"k":{},"gone":{}}})", key, gone) + '\n';
    sender->send(lines, 0);
    engine.flush();
    return engine.statistics().state_bytes;
  };
  // A copy for the support, and one of what was last written.
  EXPECT_GE(bytes_after(false), kTextBytes * kDerivedKeys * 2);
  EXPECT_LT(bytes_after(true), kTextBytes);
}

INSTANTIATE_TEST_SUITE_P(
    Rules, NewKeys,
    testing::Values("when: [{aggregate: a, by: [k], last: 1s, compute: {n: count()}, as: g}]",
                    "when: [{match: b, as: x}, {match: a, where: k == x.k, last: 1s}]",
                    "when: [{match: a, as: x}, {not: b, where: k == x.k, next: 30d}]",
                    "when: [{aggregate: a, by: [k], every: 1s, compute: {n: count()}}]",
                    "when: [{match: a, as: x}], suppress: {by: [x.k], for: 1s}",
                    "when: [{match: thing, as: t}], clear: [{emit: {k: t.k}}]",
                    "when: [{match: brief}], for: 30d",
                    "when: [{match: thing, as: t}], then: [{derive: made, set: {k: t.k}}]"));

}  // namespace
}  // namespace weir

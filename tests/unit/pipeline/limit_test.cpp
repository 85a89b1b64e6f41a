#include <fmt/core.h>
#include <gtest/gtest.h>

#include "weir/engine.h"

namespace weir {
namespace {

constexpr std::size_t kLimit = 1 << 20;
constexpr int kKeys = 30'000;

class AtTheMemoryLimit : public testing::Test, protected Output {
 protected:
  void start(std::string_view rules, EngineOptions::Input input = EngineOptions::Input::streams) {
    const std::string types = R"(
time: ts
types:
  a: {where: kind == 'a'}
  b: {where: kind == 'b'}
  small: {where: kind == 'small'}
  thing: {where: kind == 'thing', key: [k]}
  host: {where: kind == 'host', key: [k]}
rules:
)";
    sender_.reset();
    engine_ = std::make_unique<Engine>(
        Rules::parse(types + std::string(rules)),
        EngineOptions{.input = input, .workers = 2, .chunk_bytes = 8192, .memory_bytes = kLimit},
        static_cast<Output&>(*this));
    sender_ = engine_->open({.reorder = 0}, 100 * kMinute);
  }

  /// One object for each key.
  Statistics send(std::string_view kind, int time, int keys = kKeys) {
    std::string lines;
    for (int key = 0; key < keys; ++key)
      lines += fmt::format(R"({{"kind":"{}","ts":{},"k":{},"ref":{}}})", kind, time, key, key) + '\n';
    sender_->send(lines, 100 * kMinute);
    engine_->flush();
    return engine_->statistics();
  }

  void records(Records /*records*/) override {}
  void reject(const Reject& bad) override { ADD_FAILURE() << bad.cause; }
  void runaway(const std::vector<std::string>& /*rules*/) override { ADD_FAILURE(); }

  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Sender> sender_;
};

TEST_F(AtTheMemoryLimit, TheHeaviestRuleShedsAndItsNotStaysSilentForAWindow) {
  start(R"(
  - {name: heavy, when: [{match: b, as: x}, {not: a, where: k == x.k, last: 1m}]}
  - {name: light, when: [{match: b, as: x}, {exists: small, where: k == x.k, last: 1m}]}
  - {name: state, when: [{match: host, as: h}, {not: a, where: k == h.k, last: 1m}]}
)");
  send("host", 0, 5);
  send("small", 50, 10);
  const Statistics full = send("a", 50);
  EXPECT_LT(full.state_bytes, kLimit * 5 / 4);
  EXPECT_GT(full.rules[0].shed, kKeys / 4);
  EXPECT_EQ(full.rules[1].shed, 0);

  const Statistics within = send("b", 100);
  EXPECT_EQ(within.rules[0].firings, 0);
  EXPECT_EQ(within.rules[1].firings, 10);
  EXPECT_EQ(within.rules[2].firings, 0);

  const Statistics after = send("b", 110, 7);
  EXPECT_EQ(after.rules[0].firings, 7);
  EXPECT_EQ(after.rules[2].firings, 5);
}

TEST_F(AtTheMemoryLimit, AWaitThatIsShedNeverFires) {
  start("  - {name: r, when: [{match: a, as: x}, {not: b, where: k == x.k, next: 1m}]}");
  const std::uint64_t shed = send("a", 0).rules[0].shed;
  EXPECT_GT(shed, 0);
  EXPECT_EQ(send("small", 60, 1).rules[0].firings + shed, kKeys);
}

TEST_F(AtTheMemoryLimit, AWaitWhoseAggregateOutgrowsItIsShed) {
  start("  - {name: r, when: [{match: small}, {aggregate: a, next: 1m, compute: {n: 'collect(k)'}, as: g}]}");
  send("small", 0, 1);
  send("a", 1);
  const Statistics full = send("a", 2);
  EXPECT_EQ(full.rules[0].shed, 1);
  EXPECT_LT(full.state_bytes, kLimit);
}

TEST_F(AtTheMemoryLimit, AGroupThatWouldGrowPastItShedsItsEvents) {
  for (const std::string_view growing : {"distinct(k + ts * 100000)", "percentile(k, 50)", "collect(k)"}) {
    SCOPED_TRACE(growing);
    start(fmt::format(R"(
  - {{name: growing, when: [{{aggregate: a, every: 1m, compute: {{v: '{}'}}, as: g}}]}}
  - {{name: steady, when: [{{aggregate: a, every: 2m, compute: {{n: count(), v: 'collect(k, 3)'}}, as: g}}]}}
)",
                      growing));
    for (int time = 0; time < 12; ++time) send("a", time, 5000);
    const Statistics full = engine_->statistics();
    EXPECT_LT(full.state_bytes, kLimit * 5 / 4);
    EXPECT_GT(full.rules[0].shed, 0);
    EXPECT_EQ(full.rules[1].shed, 0);

    const std::uint64_t shed = send("small", 60, 1).rules[0].shed;
    EXPECT_EQ(send("a", 61, 100).rules[0].shed, shed);
  }
}

TEST_F(AtTheMemoryLimit, ASmallGroupKeepsItsEventsWhileAWindowHoldsTheMemory) {
  start(R"(
  - {name: light, when: [{aggregate: small, every: 1h, by: [k], compute: {v: 'distinct(ts)'}, as: g}]}
  - name: window
    when: [{match: b, as: x}, {match: a, where: ts == x.k, last: 1h, as: y}]
    then: [{emit: {ref: y.ref}}]
)");
  send("small", 0, 16);
  // The window has one key, so one worker holds it, and sheds to within a small row of the limit.
  EXPECT_GT(send("a", 1).rules[1].shed, 0);
  // Growing groups then take the other worker past the limit, where it has no window to shed.
  for (int time = 2; time < 40; ++time) send("small", time, 16);
  EXPECT_EQ(engine_->statistics().rules[0].shed, 0);
}

TEST_F(AtTheMemoryLimit, ASmallGroupKeepsItsEventsWhileEntitiesHoldTheMemory) {
  start(R"(
  - {name: light, when: [{aggregate: small, every: 1h, by: [k], compute: {v: 'distinct(ref)'}, as: g}]}
  - name: table
    when: [{match: b, as: x}, {match: thing, where: k == x.k, as: y}]
    then: [{emit: {pad: y.pad}}]
)");
  send("small", 0, 8);
  for (int key = 0; key < 40; ++key) {
    sender_->send(fmt::format(R"({{"kind":"thing","ts":1,"k":{},"pad":"{:300000}"}})", key, "") + '\n',
                  100 * kMinute);
    send("small", 1, 8);
  }
  const Statistics full = engine_->statistics();
  EXPECT_GT(full.refused_keys, 0);
  EXPECT_EQ(full.rules[0].shed, 0);
}

TEST_F(AtTheMemoryLimit, NewKeysAreRefusedAndNoNotPassesForThem) {
  start(R"(
  - {name: by-key, when: [{match: a, as: x}, {not: thing, where: k == x.k}]}
  - {name: by-field, when: [{match: a, as: x}, {not: thing, where: ref == x.k}]}
  - {name: known, when: [{match: a, as: x}, {match: thing, where: k == x.k}]}
)");
  const Statistics full = send("thing", 0);
  EXPECT_GT(full.refused_keys, 0);
  // The limit is checked between batches, and an index may double in one.
  EXPECT_LT(full.state_bytes, kLimit * 3 / 2);
  const Statistics after = send("a", 1);
  EXPECT_EQ(after.rules[0].firings + after.rules[1].firings, 0);
  EXPECT_GT(after.rules[2].firings, 0);
}

TEST_F(AtTheMemoryLimit, EntitiesCannotGrowPastIt) {
  start("  - {name: r, when: [{match: a, as: x}, {match: thing, where: k == x.k, as: t}]}");
  send("thing", 0, 500);
  for (int key = 0; key < 500; ++key) {
    sender_->send(fmt::format(R"({{"kind":"thing","ts":1,"k":{},"pad":"{:10000}"}})", key, "") + '\n',
                  100 * kMinute);
    engine_->flush();
  }
  EXPECT_LT(engine_->statistics().state_bytes, kLimit * 5 / 4);
  EXPECT_GT(engine_->statistics().refused_keys, 300);
  EXPECT_EQ(send("a", 2, 500).rules[0].firings, 500);
}

TEST_F(AtTheMemoryLimit, AFileStopsWithAnError) {
  start("  - {name: r, when: [{match: b, as: x}, {not: a, where: k == x.k, last: 1m}]}",
        EngineOptions::Input::sorted_files);
  EXPECT_THROW(send("a", 0), OutOfMemory);
}

}  // namespace
}  // namespace weir

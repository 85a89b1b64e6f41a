#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <future>

#include "brief_output.h"
#include "weir/engine.h"

// The wall clock is passed in, so none of these tests sleeps.

namespace weir {
namespace {

constexpr std::string_view kStreamRules = R"(
time: ts
types:
  order: {where: kind == 'order'}
  paid:  {where: kind == 'paid'}
  seen:  {where: kind == 'seen'}
  ping:  {where: kind == 'ping'}
  ask:   {where: kind == 'ask'}
  user:  {where: kind == 'user', key: [id], delete: gone}
  fail:  {where: kind == 'fail'}
  guest: {where: kind == 'guest', key: [id], ttl: 10s}
rules:
  - name: unpaid
    when: [{match: order, as: e}, {not: paid, where: id == e.id, next: 10s}]
    then: [{emit: {v: e.id}}]
  - name: ordered
    when: [{match: seen, as: e}, {not: user, where: id == 'nobody'}]
    then: [{emit: {v: e.id}}]
  - name: at-once
    when: [{match: ping, as: e}]
    then: [{emit: {v: e.id}}]
  - name: name
    when: [{match: ask, as: e}, {match: user, where: id == e.id, as: u}]
    then: [{emit: {v: u.name}}]
  - name: count
    when: [{match: fail, as: e}, {aggregate: fail, where: id == e.id, last: 5s, compute: {n: count()}, as: a}]
    then: [{emit: {v: a.n}}]
)";

class Stream : public testing::TestWithParam<unsigned>, protected BriefOutput {
 protected:
  static constexpr double kToday = 1'000'000;

  explicit Stream() { start({}); }

  void start(EngineOptions options, std::string_view more_rules = "") {
    options.workers = GetParam();
    engine_ = std::make_unique<Engine>(Rules::parse(std::string(kStreamRules).append(more_rules)), options,
                                       static_cast<Output&>(*this));
  }

  std::unique_ptr<Sender> open(SenderOptions options = {}) {
    options.source = "test";
    return engine_->open(std::move(options), now_);
  }

  static std::string line(std::string_view kind, double time, int id, std::string_view more = "") {
    return fmt::format(R"({{"kind":"{}","ts":{},"id":{}{}}})", kind, time, id, more) + '\n';
  }
  void send(Sender& sender, const std::string& lines) const { sender.send(lines, now_); }

  /// Lets wall time pass, in ticks of 100 ms.
  void wait(double seconds) {
    for (const Time end = now_ + static_cast<Duration>(seconds * kSecond); now_ < end; engine_->flush()) {
      engine_->tick(now_ += 100 * kMillisecond);
    }
  }

  /// The records since the last call, each as "rule value@seconds".
  Seen take() {
    engine_->flush();
    return std::exchange(seen_, {});
  }

  Time now_ = static_cast<Time>(kToday) * kSecond;
  std::unique_ptr<Engine> engine_;
};

TEST_P(Stream, SortsWithinReorderAndHoldsTheRest) {
  const auto sender = open({.reorder = 3 * kSecond});
  send(*sender, line("seen", 12, 1) + line("seen", 10, 2) + line("seen", 11, 3) + line("seen", 10, 4));
  EXPECT_EQ(take(), Seen{});
  send(*sender, line("seen", 14, 5));
  EXPECT_EQ(take(), (Seen{"ordered 2@10", "ordered 4@10", "ordered 3@11"}));
  engine_->finish();
  EXPECT_EQ(take(), (Seen{"ordered 1@12", "ordered 5@14"}));
}

TEST_P(Stream, AStatelessRuleDoesNotWaitAndKeepsTheEventsOwnTime) {
  const auto sender = open();
  send(*sender, line("ping", 100, 1) + line("ping", 3, 2));
  EXPECT_EQ(take(), (Seen{"at-once 1@100", "at-once 2@3"}));
}

TEST_P(Stream, TheSlowestSenderHoldsTheClockUntilItIsQuiet) {
  const auto fast = open({.reorder = 0, .idle = 10 * kSecond});
  const auto slow = open({.reorder = 0});
  send(*fast, line("seen", 13, 1) + line("seen", 20, 2));
  EXPECT_EQ(take(), Seen{});
  send(*slow, line("seen", 10, 3) + line("seen", 15, 4));
  EXPECT_EQ(take(), (Seen{"ordered 3@10", "ordered 1@13", "ordered 4@15"}));
  wait(0.9);
  EXPECT_EQ(take(), Seen{});
  wait(0.2);
  EXPECT_EQ(take(), Seen{"ordered 2@20"});
}

TEST_P(Stream, ASenderFarBehindDoesNotHoldTheClock) {
  const auto behind = open({.reorder = 0, .idle = kNever});
  const auto ahead = open({.reorder = 0, .idle = kNever});
  send(*behind, line("seen", 100, 1));
  send(*ahead, line("seen", 159, 2));
  EXPECT_EQ(take(), Seen{"ordered 1@100"});
  wait(1);
  EXPECT_EQ(take(), Seen{});
  send(*ahead, line("seen", 161, 3));
  wait(0.3);
  EXPECT_EQ(take(), (Seen{"ordered 2@159", "ordered 3@161"}));
}

TEST_P(Stream, ASenderIsNotFarBehindBeforeItsBacklogHasHadItsTurn) {
  const auto first = open({.reorder = 0});
  const auto second = open({.reorder = 0});
  send(*first, line("seen", 1, 1));
  send(*second, line("seen", 1, 2));
  send(*first, line("seen", 500, 3));
  wait(0.1);
  send(*second, line("seen", 2, 4) + line("seen", 500, 5));
  EXPECT_EQ(take(), (Seen{"ordered 1@1", "ordered 2@1", "ordered 4@2", "ordered 3@500", "ordered 5@500"}));
}

TEST_P(Stream, OverlappingSilentConnectionsDoNotStopTheClock) {
  const auto busy = open({.reorder = 0});
  auto silent = open();
  for (int second = 1; second <= 3; ++second) {
    send(*busy, line("seen", second, second));
    silent = open();
  }
  EXPECT_EQ(take(), (Seen{"ordered 1@1", "ordered 2@2", "ordered 3@3"}));
}

TEST_P(Stream, TheClockRunsOnInSilenceAtWallSpeed) {
  const auto sender = open();
  send(*sender, line("order", 100, 1));
  wait(11.9);  // 1 s to fall quiet, 1 s of reorder, and the wait.
  EXPECT_EQ(take(), Seen{});
  wait(0.2);
  EXPECT_EQ(take(), Seen{"unpaid 1@110"});
}

TEST_P(Stream, WithIdleNeverOnlyInputMovesTheClock) {
  const auto sender = open({.reorder = 0, .idle = kNever});
  send(*sender, line("order", 100, 1));
  wait(30);
  EXPECT_EQ(take(), Seen{});
  send(*sender, line("nothing", 110, 0));
  EXPECT_EQ(take(), Seen{"unpaid 1@110"});
}

TEST_P(Stream, ASenderCannotPullTheClockPastTheWall) {
  const auto sender = open({.reorder = 0});
  send(*sender, line("order", kToday, 1) + line("seen", kToday + 60, 2) + line("seen", kToday + 301, 3));
  EXPECT_EQ(take(), (Seen{"future_time on line 3"}));
  send(*sender, line("paid", kToday + 1, 1));
  wait(59);
  EXPECT_EQ(take(), Seen{});
  wait(3);
  EXPECT_EQ(take(), (Seen{"ordered 2@1000060", "ordered 3@1000060"}));
}

TEST_P(Stream, ALateEventCountsOnlyInWindowsLongerThanItsLateness) {
  const std::string lines =
      line("fail", 100, 1) + line("fail", 96, 1) + line("fail", 94, 1) + line("seen", 1, 2);
  for (const std::size_t chunk_bytes : {1, 1000}) {
    start({.chunk_bytes = chunk_bytes});
    const auto sender = open({.reorder = 0});
    send(*sender, lines);
    Seen seen = take();
    std::ranges::sort(seen);
    EXPECT_EQ(seen, (Seen{"count 1@100", "count 2@100", "late on line 3", "ordered 2@100"}));
    const Statistics statistics = engine_->statistics();
    EXPECT_EQ(statistics.rules.back().late_skips, 1);
    EXPECT_EQ(statistics.sources.at("test").greatest_lateness, 99 * kSecond);
  }
}

TEST_P(Stream, AWriteOlderThanTheStoredOneOrThanADeletionIsIgnored) {
  const auto sender = open({.reorder = 0});
  send(*sender, line("user", 100, 1, R"(,"name":"new")") + line("user", 90, 1, R"(,"name":"old")") +
                    line("ask", 101, 1));
  send(*sender, line("user", 110, 1, R"(,"gone":true)") + line("user", 105, 1, R"(,"name":"back")") +
                    line("ask", 111, 1));
  send(*sender, line("user", 110.5, 1, R"(,"name":"again")") + line("ask", 112, 1));
  EXPECT_EQ(take(), (Seen{"name new@101", "name again@112"}));
  EXPECT_GE(engine_->statistics().stale_writes, 2);
}

TEST_P(Stream, EntitiesWithNoTimeDoNotMakeOldEventsLate) {
  const auto sender = open({.reorder = 0});
  send(*sender, R"({"kind":"user","id":1,"name":"ann"})"
                "\n");
  wait(5);
  send(*sender, line("ask", 100, 1) + line("order", 101, 2) + line("nothing", 111, 0));
  EXPECT_EQ(take(), (Seen{"name ann@100", "unpaid 2@111"}));
}

TEST_P(Stream, AFastSenderIsHeldBackAndThatIsNotSilence) {
  start({.hold_bytes = 1 << 20});
  const auto slow = open({.reorder = 0, .idle = kMinute});
  const auto fast = open({.reorder = 0});
  send(*slow, line("order", 1, 1));
  std::promise<void> resumed;
  int sent = 0;
  for (; fast->has_room([&] { resumed.set_value(); }); engine_->flush()) {
    ASSERT_LT(++sent, 100'000);
    send(*fast, line("nothing", 2, 0));
  }
  wait(20);
  send(*slow, line("nothing", 20, 0));
  resumed.get_future().wait();
  send(*fast, line("paid", 3, 1) + line("nothing", 30, 0));
  EXPECT_EQ(take(), Seen{});
  EXPECT_EQ(engine_->statistics().sources.at("test").late, 0);
}

TEST_P(Stream, PastTheHoldLimitTheOldestIsReleasedEarly) {
  start({.hold_bytes = 100'000});
  const auto sender = open({.reorder = 1000 * kMinute});
  for (int second = 1; second <= 1000; ++second) send(*sender, line("seen", second, second));
  const Seen seen = take();
  ASSERT_GT(seen.size(), 500);
  EXPECT_EQ(seen.front(), "ordered 1@1");
  EXPECT_LE(engine_->statistics().held_bytes, 100'000);
}

TEST_P(Stream, TheRecordsThatHeldInputKeepsCountAsHeld) {
  constexpr std::size_t kRecordBytes = 10'000;
  constexpr int kPings = 100;
  start({},
        fmt::format(R"(  - {{name: wide, when: [{{match: ping}}], then: [{{emit: {{pad: "'{:x<{}}'"}}}}]}})",
                    "", kRecordBytes));
  const auto sender = open({.reorder = kMinute});
  std::string lines = line("seen", 1, 0);
  for (int id = 0; id < kPings; ++id) lines += line("ping", 1, id);
  send(*sender, lines);
  EXPECT_EQ(take().size(), 2 * kPings);
  EXPECT_GT(engine_->statistics().held_bytes, kPings * kRecordBytes);

  send(*sender, line("seen", 100, 1));
  EXPECT_EQ(take(), Seen{"ordered 0@1"});
  EXPECT_LT(engine_->statistics().held_bytes, kPings * kRecordBytes / 2);
}

// The key is wider than a row. Read from one, it would take in the next row's deadline, whose bits at this
// time are those of a very long text.
TEST_P(Stream, ManyWaitsOnAListExpire) {
  constexpr int kTime = 580'000'000;
  constexpr int kWaits = 3000;
  now_ = (kTime + 2) * kSecond;
  start({}, R"(
  - name: unlisted
    when:
      - {match: ask, as: e}
      - {not: paid, where: id in e.ids && a == e.n && b == e.n && c == e.n && d == e.n, next: 1s}
    then: [{emit: {v: 1}}]
)");
  const auto sender = open({.reorder = 0});
  std::string lines;
  for (int id = 0; id < kWaits; ++id)
    lines += line("ask", kTime, id, fmt::format(R"(,"n":1,"ids":[{}])", id));
  send(*sender, lines + line("nothing", kTime + 2, 0));
  EXPECT_EQ(take().size(), kWaits);
}

TEST_P(Stream, AConfirmationCarriesItsOwnRejects) {
  const auto sender = open({.confirms = true});
  std::vector<std::uint64_t> lines;
  for (const char* request : {"{}\nbad\n{}", "bad"}) {
    send(*sender, request);
    sender->confirm([&](const std::vector<Reject>& rejects, std::uint64_t count) {
      lines.push_back(count == 1 ? rejects.front().line : 0);
    });
  }
  engine_->flush();
  EXPECT_EQ(lines, (std::vector<std::uint64_t>{2, 1}));
}

TEST_P(Stream, ATablesRowsAreEntitiesWhateverTheyLookLike) {
  send(*engine_->open_table("user", {}, now_), R"({"id":1,"name":"ann","kind":"ping"})"
                                               "\n{}");
  send(*open({.reorder = 0}), line("ask", 100, 1));
  EXPECT_EQ(take(), (Seen{"null_key on line 2", "name ann@100"}));
  EXPECT_THROW(engine_->open_table("ping", {}, now_), std::invalid_argument);
}

TEST_P(Stream, AHostThatIsAheadCannotMakeOthersLateAtTheHoldLimit) {
  start({.hold_bytes = 100'000});
  const auto sender = open();
  for (int round = 0; round < 300; ++round) {
    const double now = static_cast<double>(now_) / kSecond;
    send(*sender, line("fail", now, round) + line("seen", now + 240, round));
    wait(0.1);
  }
  engine_->flush();
  EXPECT_LE(engine_->statistics().clock, now_);
  EXPECT_EQ(engine_->statistics().sources.at("test").late, 0);
}

TEST_P(Stream, HealthChecksDoNotKeepAStreamFromFallingQuiet) {
  send(*open(), line("order", 100, 1));
  for (int check = 0; check < 25; ++check) {
    open();
    wait(0.5);
  }
  EXPECT_EQ(take(), Seen{"unpaid 1@110"});
}

TEST_P(Stream, AFeedThatIsDeadFromTheStartIsNoticed) {
  const std::string_view rule = "  - {name: dead, when: [{not: fail, last: 5s}], then: [{emit: {v: 0}}]}";
  start({}, rule);
  wait(5);
  EXPECT_EQ(take(), Seen{});
  wait(0.2);
  EXPECT_EQ(take(), Seen{"dead 0@1000005.1"});

  start({.follows_wall = false}, rule);
  wait(10);
  EXPECT_EQ(take(), Seen{});
}

TEST_P(Stream, WhatAStandInClockSetCarriesOverToTheRealOne) {
  start({}, "  - {name: here, when: [{match: guest}], then: [], clear: [{emit: {v: 0}}]}");
  const auto sender = open({.reorder = 0});
  send(*sender, R"({"kind":"user","id":1,"name":"untimed"})"
                "\n"
                R"({"kind":"guest","id":1})"
                "\n");
  wait(4);
  send(*sender, line("nothing", 1000, 0) + line("nothing", 1010, 0) +
                    line("user", 1005, 1, R"(,"name":"timed")") + line("ask", 1020, 1));
  EXPECT_EQ(take(), (Seen{"here 0@1006", "name timed@1020"}));
}

TEST_P(Stream, AnEventCenturiesLateEntersNoWindow) {
  now_ = 1'800'000'000 * kSecond;
  send(*open({.reorder = 0}), line("fail", 1.8e9, 1) + line("fail", -8.5e9, 1));
  EXPECT_EQ(take(), (Seen{"late on line 2", "count 1@1800000000"}));
}

TEST_P(Stream, WithinBoundsHowLateAnAwaitedEventMayBe) {
  start({},
        "  - {name: w, within: 5s, when: [{match: ask, as: a}, {match: paid, next: a.id}], then: [{emit: {v: "
        "0}}]}");
  send(*open({.reorder = 0}), line("ask", 1000, 60) + line("paid", 994, 1));
  EXPECT_EQ(take(), Seen{"late on line 2"});
}

TEST_P(Stream, ARulesUpdateDoesNotMakeLateInputStale) {
  start({},
        "  - {name: touch, when: [{match: paid, as: p}, {match: user, where: id == p.id, as: u}], then: "
        "[{update: u, set: {n: 1}}]}");
  send(*open({.reorder = 0}), line("user", 100, 1, R"(,"name":"old")") + line("paid", 120, 1) +
                                  line("user", 110, 1, R"(,"name":"new")") + line("ask", 121, 1));
  EXPECT_EQ(take(), Seen{"name new@121"});
}

TEST_P(Stream, OneSendersRecordsKeepTheirOrderWhereverItsBytesAreSplit) {
  std::string lines;
  for (int i = 0; i < 300; ++i) lines += line(i % 3 == 0 ? "ping" : "seen", i * 0.25, i);
  std::vector<Seen> runs;
  for (const std::size_t chunk_bytes : {1, 700, 100'000}) {
    start({.chunk_bytes = chunk_bytes});
    send(*open(), lines);
    runs.push_back(take());
  }
  EXPECT_GT(runs[0].size(), 290);
  EXPECT_EQ(runs[0], runs[1]);
  EXPECT_EQ(runs[0], runs[2]);
}

INSTANTIATE_TEST_SUITE_P(Workers, Stream, testing::Values(1, 3));

}  // namespace
}  // namespace weir

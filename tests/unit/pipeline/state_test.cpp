#include <fstream>
#include <future>

#include "brief_output.h"
#include "weir/engine.h"

// What reloads and restarts keep. That unchanged rules keep everything is shown by the random comparison.

namespace weir {
namespace {

constexpr std::string_view kStateTypes = R"(
types:
  a: {where: kind == 'a'}
  b: {where: kind == 'b'}
  user: {where: kind == 'user', key: [id], delete: gone}
)";

class State : public testing::TestWithParam<unsigned>, BriefOutput, InputLog {
 protected:
  static Rules parse(std::string_view rules, std::string_view head = "time: ts",
                     std::string_view types = "") {
    return Rules::parse(fmt::format("{}{}{}\nrules:\n{}", head, kStateTypes, types, rules));
  }

  void make_engine(const Rules& rules, unsigned workers) {
    sender_.reset();
    engine_.emplace(
        rules,
        EngineOptions{.workers = workers, .memory_bytes = memory_bytes_, .keeps_state = true, .log = this},
        static_cast<Output&>(*this));
  }

  void start(const Rules& rules, Duration reorder = 0) {
    make_engine(rules, GetParam());
    sender_ = engine_->open({.source = "test", .reorder = reorder}, now_);
  }

  void send(std::string_view kind, double time, std::string_view fields = R"("id":1)") {
    sender_->send(fmt::format(R"({{"kind":"{}","ts":{},{}}})", kind, time, fields) + '\n', now_);
  }

  void wait(double seconds) {
    for (const Time end = now_ + static_cast<Duration>(seconds * kSecond); now_ < end; engine_->flush())
      engine_->tick(now_ += 100 * kMillisecond);
  }

  Seen take() {
    engine_->flush();
    return std::exchange(seen_, {});
  }

  Seen reload(const Rules& rules) {
    engine_->reload(rules);
    return take();
  }

  std::unique_ptr<Snapshot> snapshot() {
    auto taken = std::make_shared<std::promise<std::unique_ptr<Snapshot>>>();
    engine_->save([taken](std::unique_ptr<Snapshot> state) { taken->set_value(std::move(state)); });
    return taken->get_future().get();
  }

  static std::string bytes_of(Snapshot& snapshot) {
    std::string bytes;
    std::array<char, 1 << 16> buffer{};
    while (const std::size_t size = snapshot.read(buffer)) bytes.append(buffer.data(), size);
    return bytes;
  }

  void restore(const Rules& rules, std::string_view bytes) {
    make_engine(rules, GetParam() + 1);
    engine_->restore([&](std::span<char> buffer) {
      const std::size_t size = bytes.copy(buffer.data(), buffer.size());
      bytes.remove_prefix(size);
      return size;
    });
  }

  void resume() {
    engine_->resume(now_);
    sender_ = engine_->open({.source = "test", .reorder = 0}, now_);
  }

  void append(std::string_view head, std::string_view text) override {
    log_.push_back(std::string(head).append(text));
  }
  void cut() override { log_.clear(); }

  Time now_ = 1'000'000 * kSecond;
  std::size_t memory_bytes_ = 0;
  std::vector<std::string> log_;
  std::optional<Engine> engine_;
  std::unique_ptr<Sender> sender_;
};

std::string counting(std::string_view name, std::string_view compute = "count()",
                     std::string_view more = "") {
  return fmt::format(
      "- {{name: {}, when: [{{match: b, as: e}}, {{aggregate: a, where: id == e.id, last: 1m, as: g,"
      " compute: {{n: '{}', total: sum(amount)}}}}], then: [{{emit: {{v: g.n}}}}]{}}}\n",
      name, compute, more);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST_P(State, ANewRuleSeesOnlyLaterEventsThoughAnOldOneHasItsWindow) {
  start(parse(counting("old") + counting("changed") + counting("dropped")));
  send("a", 1);
  EXPECT_EQ(reload(parse(counting("old", "count()", ", labels: {team: x}, salience: 1") +
                         counting("changed", "count(true)") + counting("new"))),
            (Seen{"afresh changed", "afresh new", "removed dropped"}));
  send("a", 2);
  // They must stay apart from then on.
  EXPECT_EQ(reload(parse(counting("old") + counting("changed", "count(true)") + counting("new"))), Seen{});
  send("b", 3);
  EXPECT_EQ(take(), (Seen{"old 2@3", "changed 1@3", "new 1@3"}));
  EXPECT_EQ(engine_->statistics().sources.at("test").objects, 3U);
}

TEST_P(State, AChangedVarKeepsWhatWasStored) {
  const std::string rules = counting("r", "count(amount > vars.big)");
  start(parse(rules, "time: ts\nvars: {big: 10}"));
  send("a", 1, R"("id":1,"amount":50)");
  EXPECT_EQ(reload(parse(rules, "time: ts\nvars: {big: 100}")), Seen{});
  send("a", 2, R"("id":1,"amount":50)");
  send("a", 2, R"("id":1,"amount":500)");
  send("b", 3);
  EXPECT_EQ(take(), Seen{"r 2@3"});
}

TEST_P(State, OnlyTheRuleThatReadsAFieldNotStoredStartsAfresh) {
  start(parse(counting("same") + counting("more")));
  send("a", 1, R"("id":1,"amount":5)");
  EXPECT_EQ(reload(parse(counting("same") + replaced(counting("more"), "g.n", "g.total"))),
            Seen{"afresh more"});
  send("a", 2, R"("id":1,"amount":7)");
  send("b", 3);
  EXPECT_EQ(take(), (Seen{"same 2@3", "more 7@3"}));
}

TEST_P(State, WithNothingStoredNothingIsLacking) {
  const std::string rule = counting("r", "count()", ", suppress: {by: [e.id], for: 1m}");
  start(parse(rule));
  send("b", 1);
  EXPECT_EQ(reload(parse(replaced(rule, "g.n", "g.total"))), Seen{"r 0@1"});
  send("b", 2);
  send("b", 61);
  EXPECT_EQ(take(), Seen{"r 0@61"});
}

TEST_P(State, AWaitThatKeptItsWholeEventCanGiveAnyField) {
  const std::string rule =
      "- {name: r, when: [{match: a, as: e}, {not: b, where: id == e.id, next: 5s}], then: [{emit: {v: e}}]}";
  start(parse(rule));
  send("a", 1, R"("id":1,"shop":{"name":"north"})");
  EXPECT_EQ(reload(parse(replaced(rule, "v: e", "v: e.shop.name"))), Seen{});
  send("b", 10, R"("id":2)");
  EXPECT_EQ(take(), Seen{"r north@6"});
}

TEST_P(State, ANewRuleSeesAllFieldsOfEntitiesThatNoRuleRead) {
  start(parse("- {name: r, when: [{match: a}]}"));
  send("user", 1, R"("id":1,"team":"red")");
  send("user", 2, R"("id":2,"team":"blue")");
  send("user", 3, R"("id":3,"team":"red")");
  EXPECT_EQ(
      reload(parse(
          R"(- {name: reds, when: [{match: user, where: team == 'red', as: u}], then: [{emit: {v: u.id}}]})")),
      (Seen{"afresh reds", "removed r", "reds 3@3", "reds 1@3"}));
}

TEST_P(State, EntitiesFollowAChangedKeyAndTtl) {
  const std::string rule =
      "- {name: r, when: [{match: a, as: e}, {aggregate: seat, compute: {all: collect(id)}, as: g}], then: "
      "[{emit: {v: g.all}}]}";
  start(parse(rule, "time: ts", "  seat: {where: kind == 'seat', key: [id], ttl: 1h}"));
  send("seat", 1, R"("id":1,"row":"x")");
  send("seat", 20, R"("id":2,"row":"y")");
  send("seat", 21, R"("id":3,"row":"y")");
  send("seat", 22, R"("id":4)");
  send("seat", 25, R"("id":5,"row":"z")");
  EXPECT_EQ(reload(parse(rule, "time: ts", "  seat: {where: kind == 'seat', key: [row], ttl: 10s}")),
            Seen{"afresh r"});
  send("a", 30);
  send("a", 31);
  EXPECT_EQ(take(), (Seen{"r [3,5]@30", "r [5]@31"}));
}

TEST_P(State, MatchesFollowAChangedVarAndGainAClear) {
  const std::string rule =
      "- {name: r, when: [{match: user, where: level in vars.levels, as: u}], then: [{emit: {v: u.id}}]}";
  const std::string clearing = replaced(rule, "then:", "clear: [{emit: {v: u.name}}], then:");
  start(parse(rule, "time: ts\nvars: {levels: [1, 2]}"));
  for (const int id : {1, 2, 3}) send("user", id, fmt::format(R"("id":{0},"level":{0},"name":"n{0}")", id));
  EXPECT_EQ(reload(parse(clearing, "time: ts\nvars: {levels: [1, 2]}")), (Seen{"r 1@1", "r 2@2"}));
  EXPECT_EQ(reload(parse(clearing, "time: ts\nvars: {levels: [2, 3]}")), (Seen{"r n1@3", "r 3@3"}));
}

TEST_P(State, ANewAbsenceRuleWarmsUpAndAnOldOneDoesNotAgain) {
  const std::string rule = "- {name: old, when: [{not: a, last: 10s}], then: [{emit: {v: 0}}]}\n";
  start(parse(rule));
  send("b", 0);
  send("b", 6);
  EXPECT_EQ(reload(parse(rule + replaced(rule, "old", "new"))), Seen{"afresh new"});
  send("b", 30);
  EXPECT_EQ(take(), (Seen{"old 0@10", "new 0@16"}));
}

TEST_P(State, AHeldEventMeetsOneVersionOfARule) {
  const std::string at_once =
      "- {name: r, when: [{match: a, as: e}], then: [{emit: {v: e.id}}]}\n"
      "- {name: other, when: [{match: a, as: e}, {not: user}], then: [{emit: {v: e.id}}]}";
  const std::string in_order = replaced(at_once, "as: e}]", "as: e}, {not: user}]");
  start(parse(at_once), 100 * kSecond);
  send("a", 1, R"("id":1)");
  EXPECT_EQ(reload(parse(in_order)), (Seen{"r 1@1", "afresh r"}));
  send("a", 2, R"("id":2)");
  send("b", 101.5);
  EXPECT_EQ(take(), Seen{"other 1@1"});
  send("a", 3, R"("id":3)");
  EXPECT_EQ(reload(parse(at_once)), (Seen{"afresh r", "r 2@2", "r 3@3"}));
  EXPECT_EQ(reload(parse(in_order)), Seen{"afresh r"});
  restore(parse(in_order), bytes_of(*snapshot()));
  resume();
  send("a", 4, R"("id":4)");
  engine_->finish();
  EXPECT_EQ(take(), (Seen{"other 2@2", "other 3@3", "r 4@4", "other 4@4"}));
}

TEST_P(State, WaitsKeepTheirTimeLeftWhenTheKindOfClockChanges) {
  const std::string rule =
      "- {name: r, when: [{match: a, as: e}, {not: b, next: 10s}], then: [{emit: {v: e.id}}]}";
  start(parse(rule));
  send("a", 1);
  send("user", 5);
  EXPECT_EQ(reload(parse(rule, "")), Seen{});
  wait(20);
  EXPECT_EQ(take(), Seen{"r 1@1000006.1"});
}

TEST_P(State, ATableThatIsLoadedAgainLosesItsOldRows) {
  start(
      parse("- {name: r, when: [{match: user, as: u}], then: [{emit: {v: u.id}}], clear: [{emit: {v: 0 - "
            "u.id}}]}"));
  send("a", 1);
  for (const std::string_view rows : {"{\"id\":1}\n{\"id\":2}\n", "{\"id\":2}\n{\"id\":3}\n"}) {
    engine_->open_table("user", {.source = "table"}, now_)->send(rows, now_);
    engine_->prune_table("user");
  }
  EXPECT_EQ(take(), (Seen{"r 1@1", "r 2@1", "r 3@1", "r -1@1"}));
}

TEST_P(State, DowntimeIsNotQuiet) {
  const Rules rules =
      parse("- {name: r, when: [{match: a, as: e}, {not: b, next: 10s}], then: [{emit: {v: e.id}}]}");
  start(rules);
  send("a", 1);
  wait(0.5);
  const std::string saved = bytes_of(*snapshot());
  now_ += 60 * kMinute;
  restore(rules, saved);
  engine_->resume(now_);
  wait(10.5);
  EXPECT_EQ(take(), Seen{});
  wait(1);
  EXPECT_EQ(take(), Seen{"r 1@11"});
}

TEST_P(State, ASenderThatWasBehindAtACrashStillHoldsTheClock) {
  const Rules rules = parse(counting("r"));
  start(rules);
  auto ahead = engine_->open({.source = "test", .reorder = 0}, now_);
  send("a", 1);
  ahead->send("{\"kind\":\"b\",\"ts\":9,\"id\":1}\n", now_);
  const std::string saved = bytes_of(*snapshot());
  ahead.reset();
  sender_.reset();
  take();
  restore(rules, saved);
  engine_->resume(now_);
  wait(0.5);
  sender_ = engine_->open({.source = "test", .reorder = 0}, now_);
  send("a", 2);
  wait(2);
  EXPECT_EQ(take(), Seen{"r 2@9"});
}

TEST_P(State, ALogBringsBackAReloadWhoseFilesAreGone) {
  const std::filesystem::path folder = testing::TempDir() + fmt::format("weir-state-{}", getpid());
  std::filesystem::create_directory(folder);
  std::ofstream(folder / "ids.txt") << "7\n";
  std::ofstream(folder / "rules.yaml")
      << "time: ts\nvars: {ids: {file: ids.txt}}" << kStateTypes
      << "rules: [{name: s, when: [{match: a, where: id in vars.ids}], then: [{emit: {v: 1}}]}]";
  const Rules first = parse(counting("r"));
  start(first);
  const std::string saved = bytes_of(*snapshot());
  engine_->reload(Rules::load({folder}));
  std::filesystem::remove_all(folder);
  send("a", 1, R"("id":7)");
  const Seen before = take();
  EXPECT_EQ(before, (Seen{"afresh s", "removed r", "s 1@1"}));
  const std::vector<std::string> entries = log_;
  restore(Rules::from_source(first.source()), saved);
  for (const std::string& entry : entries) engine_->replay(entry);
  EXPECT_EQ(take(), before);
}

TEST_P(State, ALargeSnapshotIsOfItsPointWhileInputGoesOn) {
  constexpr int kEvents = 80'000;
  const Rules rules = parse(
      "- {name: r, when: [{match: b}, {aggregate: a, last: 1h, compute: {n: sum(id)}, as: g}], then: [{emit: "
      "{v: g.n}}]}");
  start(rules);
  std::string lines;
  for (int event = 0; event < kEvents; ++event) lines += "{\"kind\":\"a\",\"ts\":1,\"id\":1,\"pad\":0}\n";
  sender_->send(lines + lines, now_);
  const std::unique_ptr<Snapshot> state = snapshot();
  snapshot();  // One that is never read must not be waited for.
  send("a", 2);
  send("b", 3);
  EXPECT_EQ(take(), Seen{"r 160001@3"});
  restore(rules, bytes_of(*state));
  resume();
  send("b", 3);
  engine_->finish();
  EXPECT_EQ(take(), Seen{"r 160000@3"});
}

TEST_P(State, NoAbsencePassesAfterARestartForAKeyThatWasRefused) {
  const Rules rules = parse(
      "- {name: r, when: [{match: a, as: e}, {not: user, where: id == e.id}], then: [{emit: {v: e.id}}]}");
  memory_bytes_ = 20'000;
  start(rules);
  for (int id = 0; id < 400; ++id) {
    send("user", 1, fmt::format(R"("id":{})", id));
    take();
  }
  ASSERT_GT(engine_->statistics().refused_keys, 0U);
  restore(rules, bytes_of(*snapshot()));
  resume();
  for (const int id : {399, -1}) send("a", 2, fmt::format(R"("id":{})", id));
  engine_->finish();
  EXPECT_EQ(take(), Seen{"r -1@2"});
}

TEST_P(State, ASnapshotThatIsCutShortOrOfOtherRulesIsRefused) {
  const Rules rules = parse(counting("r"));
  start(rules);
  send("a", 1);
  const std::string saved = bytes_of(*snapshot());
  EXPECT_THROW(restore(parse(counting("other")), saved), BadState);
  for (std::size_t size = 0; size < saved.size(); size += 7)
    EXPECT_THROW(restore(rules, saved.substr(0, size)), BadState) << size;
}

INSTANTIATE_TEST_SUITE_P(Workers, State, testing::Values(1U, 3U));

}  // namespace
}  // namespace weir

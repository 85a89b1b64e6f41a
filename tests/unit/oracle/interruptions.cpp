#include "interruptions.h"

#include <algorithm>
#include <future>

#include "compiler/checked_rules.h"

namespace weir::oracle {
namespace {

constexpr Time kWallTime = 1'800'000'000 * kSecond;
constexpr std::string_view kBystander = "bystander ";

/// The same rules under another source, so that a reload is not skipped.
Rules variant_of(const Rules& rules, bool adds_rules, Dice& dice) {
  CheckedRules checked = rules.checked();
  checked.source += std::to_string(dice.between(0, 1'000'000));
  for (Rule rule : rules.checked().rules) {
    if (!adds_rules || rule.is_definition() || dice.chance(50)) continue;
    rule.name.insert(0, kBystander);
    rule.group.clear();
    for (auto* actions : {&rule.then, &rule.clear})
      std::erase_if(*actions, [](const Action& action) { return action.kind != Action::Kind::emit; });
    // No key can split this, nor the rules that share its entities.
    if (dice.chance(50)) rule.suppress = {.duration = kSecond};
    checked.rules.push_back(std::move(rule));
  }
  return Rules(std::move(checked));
}

class InterruptedRun final : InputLog {
 public:
  InterruptedRun(const Rules& rules, Duration reorder, Dice& dice)
      : dice_(dice), rules_(rules), saved_rules_(rules) {
    start();
    sender_ =
        engine_->open({.source = "stream", .name = "only", .reorder = reorder, .idle = kNever}, kWallTime);
    save();
  }

  void send(std::string_view lines) {
    sender_->send(lines, kWallTime);
    if (dice_.chance(30)) engine_->tick(kWallTime);
  }

  void save() {
    std::promise<std::unique_ptr<Snapshot>> taken;
    engine_->save([&](std::unique_ptr<Snapshot> snapshot) {
      lines_at_save_ = collector_.lines.size();
      taken.set_value(std::move(snapshot));
    });
    const std::unique_ptr<Snapshot> snapshot = taken.get_future().get();
    engine_->flush();
    saved_rules_ = rules_;
    saved_.clear();
    std::array<char, 4096> buffer{};
    while (const std::size_t size = snapshot->read(buffer)) saved_.append(buffer.data(), size);
  }

  void reload(const Rules& rules) {
    engine_->reload(rules_ = rules);
    // Such rules have no source that a log could bring them back from.
    save();
  }

  /// What came after the snapshot is forgotten, and must come again.
  void crash_and_recover() {
    is_crashing_ = true;
    sender_.reset();
    engine_.reset();
    is_crashing_ = false;
    collector_.lines.resize(lines_at_save_);
    rules_ = saved_rules_;
    start();
    std::size_t position = 0;
    engine_->restore([&](std::span<char> buffer) {
      const std::size_t size = saved_.copy(buffer.data(), buffer.size(), position);
      position += size;
      return size;
    });
    for (const std::string& entry : entries_) engine_->replay(entry);
    sender_ = engine_->adopt("stream", "only", kWallTime);
    engine_->resume(kWallTime);
  }

  std::vector<std::string> finish(Duration advance) {
    sender_.reset();
    engine_->finish(advance);
    std::erase_if(collector_.lines, [](const std::string& line) {
      return line.starts_with(R"({"rule":")" + std::string(kBystander));
    });
    return collector_.lines;
  }

 private:
  void start() {
    engine_.emplace(rules_,
                    EngineOptions{.workers = static_cast<unsigned>(dice_.pick_number({1, 2, 3, 7})),
                                  .follows_wall = false,
                                  .report_ceased = dice_.chance(30),
                                  .keeps_state = true,
                                  .log = this},
                    collector_);
  }

  void append(std::string_view head, std::string_view text) override {
    if (!is_crashing_) entries_.push_back(std::string(head).append(text));
  }
  void cut() override { entries_.clear(); }

  Dice& dice_;
  Rules rules_;
  Rules saved_rules_;
  std::string saved_;
  std::size_t lines_at_save_ = 0;
  std::vector<std::string> entries_;
  bool is_crashing_ = false;
  Collector collector_;
  std::optional<Engine> engine_;
  std::unique_ptr<Sender> sender_;
};

}  // namespace

void Collector::records(Records records) {
  for (const Record& record : records.records)
    lines.push_back(records.text.substr(record.offset, record.size - 1));
}

void Collector::reject(const Reject& reject) {
  if (reject.reason == RejectReason::late) lines.push_back("late: " + reject.text);
}

void Collector::runaway(const std::vector<std::string>& rules) {
  lines.push_back("runaway: " + rules.front());
}

void Collector::reloaded(const Reload& reload) {
  for (const std::string& rule : reload.afresh) {
    if (!rule.starts_with(kBystander)) lines.push_back("afresh: " + rule);
  }
}

std::vector<std::string> run_interrupted(const Rules& rules, const std::string& text, Duration advance,
                                         Duration reorder, bool adds_rules, Dice& dice) {
  InterruptedRun run(rules, reorder, dice);
  for (std::size_t position = 0, end = 0; position < text.size(); position = end) {
    end = text.find('\n', std::min<std::size_t>(position + dice.between(0, 600), text.size() - 1)) + 1;
    run.send(std::string_view(text).substr(position, end - position));
    if (dice.chance(40)) run.save();
    if (dice.chance(25)) run.reload(variant_of(rules, adds_rules, dice));
    if (dice.chance(30)) run.crash_and_recover();
  }
  return run.finish(advance);
}

}  // namespace weir::oracle

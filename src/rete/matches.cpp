#include "rete/matches.h"

#include "core/json.h"
#include "core/time_text.h"
#include "rete/partition.h"

namespace weir {

namespace {

/// Of the plain spelling, which 7 and '7' share.
std::uint64_t identity_digest(const Terminal& terminal, const Row& identity) {
  std::string text = terminal.rule->name;
  for (const Value& part : std::span(identity.values(), terminal.identity.size()))
    write_plain(part, text += '\0');
  return XXH3_64bits(text.data(), text.size()) | 1;
}

}  // namespace

struct Matches::Identities {
  Identities(Partition& partition, const Node& node)
      : rows(sizeof(Match), static_cast<std::uint32_t>(node.terminal->identity.size()),
             partition.node_counters[node.id].bytes),
        index(static_cast<std::uint32_t>(node.terminal->identity.size()),
              partition.node_counters[node.id].bytes),
        alarms(partition.timers, Timeline::Phase::resume, partition.node_counters[node.id].bytes,
               [&partition](Match& match) {
                 match.alarm = nullptr;
                 match.hold = Match::Hold::done;
                 partition.matches.touch(match);
               }) {}

  ~Identities() {
    index.drain([&](Row& row) { rows.destroy<Match>(row); });
  }

  RowPool rows;
  Index index;
  Alarms<Match> alarms;
};

Matches::Matches(Partition& partition)
    : partition_(partition), identities_(make_node_states<Identities>(partition, [](const Node& node) {
        return node.terminal && node.in_state_rule;
      })) {}

Matches::~Matches() = default;

void Matches::hold(Token& token) {
  Identities& identities = *identities_[token.node->id];
  const Value* const identity = evaluate_all(token.node->terminal->identity, partition_.context);
  const KeyHash hash = identities.index.hash_of(identity);
  if (const Bucket* const known = identities.index.find(identity, hash)) {
    token.match = &known->newest->extension<Match>();
  } else {
    Row& row = *identities.rows.make(identity, 0, {});
    identities.index.insert(row, hash);
    token.match = new (&row.extension<Match>()) Match;
    token.match->pending.node = token.node;
    token.match->pending.match = token.match;
  }
  token.match->token = &token;
  touch(*token.match);
}

void Matches::release(Token& token) {
  token.match->token = nullptr;
  touch(*token.match);
}

void Matches::touch(Match& match) {
  if (std::exchange(match.is_touched, true)) return;
  touched_.push_back(&match);
  partition_.agenda.wake();
}

void Matches::settle_touched() {
  Partition& p = partition_;
  // A match that has fired must not be taken to have ceased because its next token is only put off.
  for (std::size_t i = 0; i < touched_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows meanwhile.
    if (touched_[i]->token == nullptr && touched_[i]->has_fired)
      p.tokens.join_above(*touched_[i]->pending.node);
  }
  for (Match* match : touched_) {
    match->is_touched = false;
    match->pending.unlink();
    if (match->token == nullptr) {
      cease(*match);
      continue;
    }
    if (match->hold == Match::Hold::unread) begin_holding(*match);
    if (!wants_to_fire(*match)) continue;
    match->pending.ages.assign(p.tokens.ages(*match->token));
    p.agenda.add(match->pending);
  }
  touched_.clear();
}

void Matches::cease(Match& match) {
  const Node& node = *match.pending.node;
  Identities& identities = *identities_[node.id];
  identities.alarms.cancel(match.alarm);
  if (match.last_firing && (!node.terminal->clear.empty() || partition_.options.reports_ceased)) {
    match.last_firing->clears = true;
    partition_.agenda.add(*match.last_firing.release());
  }
  identities.index.erase(Row::of(match));
  identities.rows.destroy<Match>(Row::of(match));
}

void Matches::begin_holding(Match& match) {
  Partition& p = partition_;
  const Node& node = *match.pending.node;
  match.hold = Match::Hold::done;
  if (!node.terminal->hold) return;
  p.tokens.restore(*match.token);
  const std::optional<Duration> length = to_duration(node.terminal->hold(p.context));
  if (!length) {
    match.hold = Match::Hold::failed;
    p.context.note_error("`for` needs a duration or a number of seconds");
  } else if (*length > 0) {
    match.hold = Match::Hold::running;
    set_alarm(match, after(p.context.now, *length));
  }
  p.note_errors(node.rules);
}

bool Matches::wants_to_fire(Match& match) {
  if (match.hold != Match::Hold::done) return false;
  if (!match.has_fired) return true;
  const Terminal& terminal = *match.pending.node->terminal;
  if (!terminal.rule->each_update) return false;
  if (!match.last_firing) return true;
  Partition& p = partition_;
  const Activation& last = *match.last_firing;
  const std::span<const Age> ages = p.tokens.ages(*match.token);
  p.tokens.restore(*match.token);
  return std::ranges::any_of(terminal.watched_ages,
                             [&](std::uint32_t age) { return ages[age] != last.ages.view()[age]; }) ||
         std::ranges::any_of(terminal.watched_reads, [&](std::uint32_t read) {
           return !equal(p.registers[terminal.reads[read]], *last.values[read]);
         });
}

void Matches::set_alarm(Match& match, Time time) {
  if (match.alarm != nullptr && match.alarm->time == time) return;
  Alarms<Match>& alarms = identities_[match.pending.node->id]->alarms;
  alarms.cancel(match.alarm);
  match.alarm = alarms.set(match, time);
}

void Matches::take_turn(Match& match) {
  Partition& p = partition_;
  const Node& node = *match.pending.node;
  p.tokens.restore(*match.token);
  if (const std::optional<Time> end = p.agenda.suppressed_until(node)) return set_alarm(match, *end);
  match.has_fired = true;
  if (!p.agenda.admit(match.pending)) return;
  std::unique_ptr<Activation> firing = p.agenda.capture(node, match.pending.ages.view());
  firing->cascade = match.pending.cascade;
  if (p.options.reports_ceased) firing->identity = identity_digest(*node.terminal, Row::of(match));
  // The actions may end the match, but it stays until the step next settles.
  p.agenda.fire(*firing);
  if (!node.terminal->clear.empty() || node.terminal->rule->each_update || p.options.reports_ceased)
    match.last_firing = std::move(firing);
}

}  // namespace weir

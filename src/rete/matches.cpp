#include "rete/matches.h"

#include "core/time_text.h"
#include "rete/partition.h"

namespace weir {

namespace {

/// Stored between the identity of a match and the values of its last firing.
constexpr std::size_t kProgressColumns = 4;

std::uint64_t identity_digest(const Terminal& terminal, const Row& identity) {
  return lasting_digest(terminal.rule->name, {identity.values(), terminal.identity.size()}) | 1;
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

inline Match& Matches::find_or_add(const Node& node, const Value* identity) {
  Identities& identities = *identities_[node.id];
  const KeyHash hash = identities.index.hash_of(identity);
  if (Row* const known = identities.index.newest(identity, hash)) return known->extension<Match>();
  Row& row = *identities.rows.make(identity, 0, {});
  identities.index.insert(row, hash);
  Match& match = *new (&row.extension<Match>()) Match;
  match.pending.node = &node;
  match.pending.match = &match;
  return match;
}

void Matches::hold(Token& token) {
  token.match = &find_or_add(*token.node, evaluate_all(token.node->terminal->identity, partition_.context));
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
  if (keeps_last_firing(*node.terminal)) match.last_firing = std::move(firing);
}

bool Matches::keeps_last_firing(const Terminal& terminal) const {
  return !terminal.clear.empty() || terminal.rule->each_update || partition_.options.reports_ceased;
}

MemoryAccess Matches::access(NodeId node, std::span<const std::size_t> missing) {
  Index& index = identities_[node]->index;
  return {
      .list = lister_of(index),
      .columns = [this](Row& row) { return saved_columns(row.extension<Match>()); },
      .restore = [this, node, missing](const Value* columns, Time,
                                       Age) { restore(partition_.network.nodes[node], columns, missing); },
      .index = &index};
}

/// The hold is the time at which `for` ends, or else whether the match may fire. It is null if a
/// pause has kept `for` from being read.
const Value* Matches::saved_columns(Match& match) {
  const Terminal& terminal = *match.pending.node->terminal;
  const Activation* const last = match.last_firing.get();
  auto* const columns =
      partition_.scratch.allocate<Value>(terminal.identity.size() + kProgressColumns + terminal.reads.size());
  Value* next = std::copy_n(Row::of(match).values(), terminal.identity.size(), columns);
  *next++ = match.hold == Match::Hold::unread    ? Value()
            : match.hold == Match::Hold::running ? Value::of_time(match.alarm->time)
                                                 : Value::of_bool(match.hold == Match::Hold::done);
  *next++ = Value::of_bool(match.has_fired);
  *next++ = last == nullptr ? Value() : Value::of_unsigned(last->serial);
  *next++ = last == nullptr ? Value() : ages_to_column(last->ages.view(), partition_.scratch);
  for (std::size_t i = 0; i < terminal.reads.size(); ++i)
    *next++ = last == nullptr ? Value() : *last->values[i];
  return columns;
}

void Matches::restore(const Node& node, const Value* columns, std::span<const std::size_t> missing) {
  const Terminal& terminal = *node.terminal;
  Match& match = find_or_add(node, columns);
  touch(match);
  const Value* next = columns + terminal.identity.size();
  const Value& hold = *next++;
  match.hold = hold.is_true() || !terminal.hold ? Match::Hold::done : Match::Hold::failed;
  if (hold.is_null()) match.hold = Match::Hold::unread;
  if (terminal.hold && hold.kind() == Value::Kind::time) {
    match.hold = Match::Hold::running;
    set_alarm(match, hold.integer());
  }
  match.has_fired = next++->is_true();
  if (!match.has_fired || !keeps_last_firing(terminal)) return;
  const Value& serial = *next++;
  if (!missing.empty() || serial.is_null()) incomplete_.emplace_back(&match, missing);
  if (serial.is_null()) return;
  Activation& last = *(match.last_firing = std::make_unique<Activation>());
  last.node = &node;
  last.serial = serial.large();
  partition_.agenda.note_serial(last.serial);
  last.identity = identity_digest(terminal, Row::of(match));
  last.ages.assign(ages_of_column(*next++, terminal.ages, partition_.scratch));
  for (const Value& value : std::span(next, terminal.reads.size())) last.values.emplace_back(value);
}

void Matches::complete_restored() {
  Partition& p = partition_;
  for (const auto& [match, missing] : std::exchange(incomplete_, {})) {
    const Node& node = *match->pending.node;
    p.tokens.join_above(node);
    if (match->token == nullptr) continue;
    p.tokens.restore(*match->token);
    std::unique_ptr<Activation> present = p.agenda.capture(node, p.tokens.ages(*match->token));
    present->identity = identity_digest(*node.terminal, Row::of(*match));
    if (!match->last_firing) {
      match->last_firing = std::move(present);
      continue;
    }
    for (const std::size_t column : missing) {
      const std::size_t read = column - node.terminal->identity.size() - kProgressColumns;
      match->last_firing->values[read] = present->values[read];
    }
  }
}

}  // namespace weir

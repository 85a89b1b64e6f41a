"""Numbered requests for rules that hold every kind of state, and the records that they must give."""

import json
import random
from collections import defaultdict

from running_daemon import RunningDaemon, lines

RULES = """
time: ts
types:
  order: {where: kind == 'order'}
  payment: {where: kind == 'payment'}
  account: {where: kind == 'account', key: [user], ttl: 2m}
  region: {key: [name]}
  total: {key: [user]}
rules:
  - name: echo
    when: [{match: order, as: o}]
    then: [{emit: {n: o.n}}]
  - name: window
    when:
      - {match: order, as: o}
      - {aggregate: order, where: user == o.user, last: 40s, compute: {all: collect(n)}, as: a}
      - {match: region, where: name == o.region, as: r}
    then: [{emit: {all: a.all, tax: r.tax}}]
  - name: wait
    when: [{match: order, as: o}, {not: payment, where: user == o.user, next: 20s}]
    then: [{emit: {n: o.n}}]
  - name: every
    when: [{aggregate: payment, every: 30s, by: [user], compute: {sum: sum(n)}, as: g}]
  - name: suppressed
    when: [{match: payment, as: p}]
    suppress: {by: [p.user], for: 45s}
    then: [{emit: {n: p.n}}]
  - name: overdrawn
    when: [{match: account, where: balance < 0, as: a}]
    for: 5s
    then: [{emit: {user: a.user, n: a.n}}]
    clear: [{emit: {user: a.user}}]
  - name: add
    when: [{match: payment, as: p}]
    then: [{insert: total, set: {user: p.user, sum: "coalesce(old.sum, 0) + p.n"}}]
  - name: total
    when: [{match: total, as: t}]
    fire: each_update
"""
# It changes no record, so it shows that a reload leaves the others' state alone.
OTHER_RULES = (
    RULES
    + """
  - name: idle
    when: [{match: order, as: o}, {match: payment, where: user == o.user && n < 0, last: 1m}]
"""
)
EVENTS_PER_REQUEST = 12
SOURCES = {
    "http": {"type": "http", "listen": 0, "idle": "never", "reorder": "15s"},
    "regions": {"type": "table", "path": "regions.csv", "entity": "region"},
}


def request(number, pad=0):
    """Its events are a second apart, and shuffled."""
    dice = random.Random(number)
    events = [
        {
            "ts": 1_700_000_000 + n,
            "n": n,
            "kind": dice.choice(["order", "order", "payment", "account"]),
            "user": f"u{dice.randrange(6)}",
            "region": f"r{dice.randrange(3)}",
            "balance": dice.randrange(-5, 5),
            "pad": "x" * pad,
        }
        for n in range(number * EVENTS_PER_REQUEST, (number + 1) * EVENTS_PER_REQUEST)
    ]
    dice.shuffle(events)
    return lines(*events)


def write_rules(folder, rules):
    """In one step, as a reload may be reading them."""
    (folder / "rules.new").write_text(rules)
    (folder / "rules.new").rename(folder / "rules.yaml")


def prepare(folder, regions=3, **settings):
    folder.mkdir(exist_ok=True)
    write_rules(folder, RULES)
    (folder / "regions.csv").write_text("name,tax\n" + "".join(f"r{n},{n}\n" for n in range(regions)))
    config = {
        "rules": ["rules.yaml"],
        "metrics": {"listen": 0},
        "sources": SOURCES,
        "sinks": {"out": {"type": "file", "path": "out"}},
        **settings,
    }
    (folder / "weir.yaml").write_text(json.dumps(config, indent=1))


def spawn(weir, folder, workers=1, env=None):
    return RunningDaemon(weir, ["weir.yaml", "--workers", workers], env, folder=folder)


def by_rule(*paths):
    """The lines of each rule, in order. How those of different rules interleave is not promised."""
    records = defaultdict(list)
    for path in paths:
        for line in path.read_bytes().splitlines(keepends=True):
            assert line.endswith(b"\n"), f"{path} ends in a torn line"
            records[json.loads(line)["rule"]].append(line)
    return records


def undisturbed(weir, folder, requests, regions=3):
    """What one run with no saved state gives."""
    prepare(folder, regions, state="none")
    daemon = spawn(weir, folder)
    try:
        daemon.wait_for_log("ready (")
        for number in range(requests):
            daemon.post(request(number))
        daemon.stop()
    finally:
        daemon.close()
    records = by_rule(folder / "out")
    assert len(records) == 7, "each rule that emits must take part"
    return records

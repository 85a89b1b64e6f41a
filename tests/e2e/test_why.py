"""`weir why`."""

import re

import pytest
import yaml
from conftest import ROOT
from replaying import write

TYPES = """
time: ts
types:
  order: {where: kind == 'order'}
  paid: {where: kind == 'paid'}
  user: {where: kind == 'user', key: [name]}
rules:
"""
OBJECTS = [
    {"kind": "user", "ts": 0, "name": "ann", "vip": True},
    {"kind": "user", "ts": 0, "name": "bob"},
    {"kind": "order", "ts": 1, "id": 1, "who": "ann", "total": 5, "items": [1, 2, 3]},
    {"kind": "order", "ts": 2, "id": 2, "who": "ann", "total": 50, "items": []},
    {"kind": "order", "ts": 3, "id": 3, "who": "bob", "total": 50, "items": [1]},
    {"kind": "order", "ts": 4, "id": 4, "who": "ann", "total": 50, "items": [2]},
    {"kind": "order", "ts": 5, "id": 5, "who": "cat", "total": 50, "items": [1]},
    {"kind": "paid", "ts": 6, "order": 2},
    {"kind": "order", "ts": 100, "id": 6, "who": "ann", "total": 50, "items": [1]},
]
UNPAID = """
  - name: r
    when:
      - {match: order, where: total > 10, as: o}
      - {exists: user, where: name == o.who && vip}
      - {not: paid, where: order == o.id, next: 1m}
"""


def why(weir, rules, *args):
    write(weir, "rules.yaml", TYPES + rules)
    return weir("why", "rules.yaml", write(weir, "in.json", OBJECTS), "--rule", "r", *args)


def table(result):
    """(reached, passed) for each row."""
    assert result.returncode == 0, result.stderr
    rows = re.findall(r"^ +([\d-]+) +(\d+) +[\d-]+  \S", result.stdout, re.MULTILINE)
    return [(None if reached == "-" else int(reached), int(passed)) for reached, passed in rows]


def stopped_ids(result):
    return [int(number) for number in re.findall(r'stopped: .*"id": ?(\d+)', result.stdout)]


def test_an_event_rule(weir):
    result = why(weir, UNPAID)
    assert table(result) == [(6, 5), (5, 3), (3, 1), (1, 1)]
    assert stopped_ids(result) == [1, 3, 5, 2, 6]
    assert "1. match order where total > 10" in result.stdout
    assert "1 still waiting" in result.stdout
    assert table(why(weir, UNPAID, "--advance", "1m"))[2:] == [(3, 2), (2, 2)]


def test_where_picks_the_objects(weir):
    result = why(weir, UNPAID, "--where", "who == 'bob'")
    assert table(result) == [(1, 1), (1, 0), (0, 0), (0, 0)]
    assert stopped_ids(result) == [3]


def test_a_match_may_branch(weir):
    rule = "  - {name: r, when: [{match: order, as: o}, {each: o.items, as: i}, {test: i > 1}]}"
    assert table(why(weir, rule)) == [(6, 6), (6, 5), (7, 3), (3, 3)]


def test_conditions_above_the_trigger(weir):
    rule = """
  - name: r
    when:
      - {match: user, where: vip, as: u}
      - {match: order, where: who == u.name && total > 10}
"""
    result = why(weir, rule)
    assert table(result) == [(6, 4), (4, 3), (3, 3)]
    assert stopped_ids(result) == [3, 5, 1]


def test_a_state_rule_with_for(weir):
    rule = """
  - name: r
    for: 56s
    when:
      - {aggregate: order, last: 1m, by: [who], compute: {spent: sum(total)}, as: g}
      - test: g.spent > 100
"""
    result = why(weir, rule.replace("56s", "57s"))
    assert table(result) == [(3, 3), (3, 1), (1, 0)]
    assert '"who":"bob","spent":50' in result.stdout
    assert "`for`" in result.stdout
    assert table(why(weir, rule))[-1] == (1, 1)


def test_windows(weir):
    rule = """
  - name: r
    when:
      - {aggregate: order, every: 1m, by: [who], compute: {n: count()}, as: g}
      - test: g.n > 1
"""
    assert table(why(weir, rule)) == [(None, 3), (3, 1), (1, 1)]


def test_suppress_and_group_explain_what_did_not_fire(weir):
    result = why(weir, "  - {name: r, suppress: {by: [o.who], for: 1h}, when: [{match: order, as: o}]}")
    assert (table(result)[-1], stopped_ids(result)) == ((6, 3), [2, 4, 6])
    assert "`suppress`" in result.stdout
    first = "  - {name: first, group: g, when: [{match: order, where: who == 'ann'}]}\n"
    result = why(weir, first + "  - {name: r, group: g, when: [{match: order}]}")
    assert table(result)[-1] == (6, 2)
    assert "`group`" in result.stdout


def test_wrong_usage(weir):
    result = why(weir, UNPAID.replace("name: r", "name: other"))
    assert (result.returncode, "other" in result.stderr) == (2, True)
    result = why(weir, UNPAID, "--where", "who ==")
    assert (result.returncode, "--where" in result.stderr) == (2, True)


@pytest.mark.parametrize("path", sorted((ROOT / "tests/cases").glob("*.yaml")), ids=lambda path: path.stem)
def test_watching_a_rule_does_not_change_its_firings(weir, path):
    content = yaml.safe_load(path.read_text())
    write(weir, "in.json", [item for test in content["tests"] for item in test["input"]])
    summary = weir("replay", path, "in.json", "--advance", "1h").stderr
    for name in (rule["name"] for rule in content["rules"]):
        firings = re.search(rf"^ +([\d,]+) [ \d,]+ {re.escape(name)}$", summary, re.MULTILINE)[1]
        result = weir("why", path, "in.json", "--advance", "1h", "--rule", name)
        assert f"in all: {firings} firing" in result.stdout or "is a definition" in result.stdout, name

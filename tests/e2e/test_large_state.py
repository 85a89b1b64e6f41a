"""Memories too large for the cache are fetched ahead along their links, which small cases never do."""

import random
from collections import Counter, defaultdict

import pytest
from replaying import records, replay

pytestmark = pytest.mark.parametrize("workers", ["1", "2"])

WINDOWS = """
time: ts
types:
  payment: {where: 'true'}
rules:
  - name: sliding
    when:
      - {match: payment, as: p}
      - aggregate: payment
        where: user == p.user
        last: 8000s
        compute:
          median: percentile(amount, 50)
          notes: distinct(note)
          most: max(amount)
          all: collect(amount)
        as: w
      - test: (p.ts + size(w.all)) % 20 == 0
    then: [{emit: {ts: p.ts, values: '[w.median, w.notes, w.most, w.all]'}}]
  - name: tumbling
    when: [{aggregate: payment, every: 10000s, by: [amount], compute: {total: sum(amount)}, as: w}]
    then: [{emit: {total: w.total}}]
"""

ENTITIES = """
types:
  balance: {where: kind == 'balance', key: [account], delete: gone}
  credit: {where: kind == 'credit', key: [account], delete: gone}
  exposure: {key: [account]}
rules:
  - name: exposure
    when:
      - {match: balance, as: b}
      - {match: credit, where: account == b.account && amount < b.amount, as: c}
    then: [{derive: exposure, set: {account: b.account, excess: b.amount - c.amount}}]
  - name: exposed
    when: [{match: exposure, where: excess > 30, as: e}]
    then: [{emit: {account: e.account, excess: e.excess}}]
"""


def data_of(result, rule):
    assert result.returncode == 0, result.stderr
    return [record["data"] for record in records(result) if record["rule"] == rule]


def test_aggregates_over_many_full_windows(weir, workers):
    chance = random.Random(1)
    payments, expected, windows = [], [], defaultdict(list)
    for ts in range(20_001):
        user, amount = chance.randrange(400), chance.randrange(5000)
        note = "a note too long to lie inside a value " * (amount % 2) + str(amount % 30)
        payments.append({"ts": ts, "user": user, "amount": amount, "note": note})
        window = windows[user] = [old for old in windows[user] if ts - old["ts"] < 8000] + payments[-1:]
        if (ts + len(window)) % 20 == 0:
            amounts = [member["amount"] for member in window]
            median = sorted(amounts)[(len(amounts) - 1) // 2]
            notes = len({member["note"] for member in window})
            expected.append({"ts": ts, "values": [median, notes, max(amounts), amounts]})
    result = replay(weir, payments, "--workers", workers, rules=WINDOWS)
    assert data_of(result, "sliding") == expected
    copies = Counter((payment["ts"] // 10_000, payment["amount"]) for payment in payments[:-1])
    totals = [amount * count for (_, amount), count in copies.items()]
    assert sorted(data["total"] for data in data_of(result, "tumbling")) == sorted(totals)


def test_derived_entities_under_many_writes_and_deletions(weir, workers):
    chance = random.Random(2)
    writes, expected, amounts, exposed = [], [], {}, set()
    for _ in range(50_000):
        kind, account = chance.choice(["balance", "credit"]), chance.randrange(10_000)
        amount, gone = chance.randrange(100), chance.random() < 0.1
        writes.append({"kind": kind, "account": account, "amount": amount, "gone": gone})
        amounts[kind, account] = None if gone else amount
        balance, credit = amounts.get(("balance", account)), amounts.get(("credit", account))
        if balance is None or credit is None or balance - credit <= 30:
            exposed.discard(account)
        elif account not in exposed:
            exposed.add(account)
            expected.append({"account": account, "excess": balance - credit})
    assert data_of(replay(weir, writes, "--workers", workers, rules=ENTITIES), "exposed") == expected

"""What every source that listens must do."""

import json
import time
from contextlib import suppress

import pytest
from listening import SOURCE_TYPES, post_head, read_reply
from running_daemon import lines, numbered, numbers_of

pytestmark = pytest.mark.parametrize("kind", SOURCE_TYPES)


def test_each_senders_objects_arrive_once_in_order_and_are_counted(listen, kind):
    source = listen(kind)
    senders = [source.connect(), source.connect()]
    batches = [numbered(range(first, first + 50), pad="é€😀") for first in range(0, 1000, 50)]
    for index, batch in enumerate(batches):
        source.send(senders[index % 2], batch)
    source.daemon.wait_for_metric("weir_objects_total", 1000, source="in")
    assert source.daemon.metric("weir_received_bytes_total") == sum(map(len, batches))
    records = source.daemon.stop()
    for turn in (0, 1):
        assert [n for n in numbers_of(records) if n // 50 % 2 == turn] == [
            n for n in range(1000) if n // 50 % 2 == turn
        ]
    assert {record["data"]["pad"] for record in records} == {"é€😀"}


def test_bad_lines_cost_only_themselves(listen, kind):
    source = listen(kind)
    sender = source.connect()
    deep = b'{"a":' * 200 + b"1" + b"}" * 200
    source.send(sender, b'{"n":1}\r\n\n{"n":\n[1]\n' + deep + b'\n{"n":"\xff"}\n{"n":2}\n')
    source.send(sender, b'{"n":3}')
    assert numbers_of(source.daemon.stop()) == [1, 2, 3]
    assert [(reject["source"], reject["line"], reject["reason"]) for reject in source.daemon.rejects()] == [
        ("in", 3, "invalid_json"),
        ("in", 4, "not_an_object"),
        ("in", 5, "too_deep"),
        ("in", 6, "invalid_json"),
    ]


def test_a_line_far_over_the_limit_costs_only_itself(listen, kind):
    source = listen(kind, {"max_datagram": "1KiB"} if kind == "udp" else {})
    sender = source.connect()
    source.send(sender, lines({"n": 1}, {"n": 2, "pad": "x" * (60_000 if kind == "udp" else 9 << 20)}))
    source.send(sender, numbered([3]))
    source.daemon.wait_for_records(2)
    source.daemon.wait_until_idle()
    assert numbers_of(source.daemon.stop()) == [1, 3]
    assert [reject["line"] for reject in source.daemon.rejects()] == [2]


def test_unwrap(listen, kind):
    source = listen(kind, {"unwrap": "a.Records"})
    sender = source.connect()
    source.send(sender, lines({"a": {"Records": [{"n": 1}, 7, {"n": 2}]}}, {"a": {"Records": []}}, {"n": 9}))
    source.send(sender, b'{"a":{"Records":[{"n":3},\n')
    source.send(sender, b'{"a":{"Records":[{"n":4}]}}')
    assert numbers_of(source.daemon.stop()) == [1, 2, 3, 4]
    assert [json.loads(reject["text"]) for reject in source.daemon.rejects()] == [
        7,
        ["there is no list at the path in 'unwrap'", {"n": 9}],
        ["a list has no end"],
    ]


def test_only_allowed_peers_are_heard(listen, kind):
    source = listen(kind, {"allow": ["127.0.0.2/31", "::1"]})
    for n in range(1, 5):
        with suppress(OSError):
            source.send(source.connect(local=f"127.0.0.{n}"), numbered([n]))
    source.daemon.wait_for_metric("weir_refused_total", 2, source="in")
    assert sorted(numbers_of(source.daemon.stop())) == [2, 3]
    assert "refused 127.0.0.4:" in source.daemon.log()


def test_objects_are_put_in_time_order_and_an_absence_fires_in_silence(listen, kind):
    rules = """
time: ts
types: {order: {where: n != null}, paid: {where: paid != null}}
rules:
  - name: unpaid
    when: [{match: order, as: o}, {not: paid, where: paid == o.n, next: 200ms}]
    then: [{emit: {n: o.n}}]
"""
    source = listen(kind, {"reorder": "200ms", "idle": "50ms"}, rules=rules)
    sender = source.connect()
    now = time.time()
    source.send(sender, lines({"paid": 1, "ts": now + 0.1}, {"n": 1, "ts": now}, {"n": 2, "ts": now + 0.05}))
    assert numbers_of(source.daemon.wait_for_records(1)) == [2]


def test_senders_that_come_and_go_add_no_series(listen, kind):
    source = listen(kind)
    before = source.daemon.metrics().keys()
    for n in range(30):
        with source.connect() as sender:
            source.send(sender, numbered([n]))
    assert sorted(numbers_of(source.daemon.wait_for_records(30))) == list(range(30))
    assert source.daemon.metrics().keys() == before
    if kind != "udp":
        source.daemon.wait_for(lambda: source.daemon.metric("weir_tcp_connections") == 0)


def test_stopping_takes_what_has_arrived(listen, kind):
    source = listen(kind)
    sender, _idle = source.connect(), source.connect()
    data = numbered(range(3000))
    source.daemon.freeze()
    sender.sendall((post_head(len(data)) if source.type == "http" else b"") + data)
    assert numbers_of(source.daemon.stop()) == list(range(3000))
    if source.type == "http":
        assert read_reply(sender).json()["rejected"] == 0

"""The clock of a live daemon: silence, disorder and times that cannot be used."""

import json
import random
import signal
import time

import pytest
from running_daemon import lines

UNPAID = """
types:
  order: {where: kind == 'order'}
  paid: {where: kind == 'paid'}
rules:
  - name: unpaid
    when: [{match: order, as: o}, {not: paid, where: order == o.id, next: 300ms}]
    then: [{emit: {order: o.id, waited: now() - time(o)}}]
"""
COUNTED = """
time: ts
types:
  hit: {where: key != null}
rules:
  - name: counted
    when:
      - {match: hit, as: h}
      - {aggregate: hit, where: key == h.key, last: 10s, compute: {count: count()}, as: recent}
    then: [{emit: {n: h.n, count: recent.count}}]
"""


def data_of(records):
    return [record["data"] for record in records]


@pytest.mark.parametrize("time_key", ["time: ts", ""], ids=["own time", "arrival time"])
@pytest.mark.parametrize("source", ["tcp", "udp"])
def test_an_absence_fires_in_total_silence(start, time_key, source):
    daemon = start(time_key + UNPAID, **{source: {"reorder": "50ms", "idle": "100ms"}})
    connection = daemon.connect() if source == "tcp" else daemon.udp()
    connection.sendall(lines({"kind": "order", "id": 1, "ts": time.time()}))
    assert data_of(daemon.wait_for_records(1)) == [{"order": 1, "waited": 0.3}]


def test_an_absence_fires_among_objects_of_no_type(start):
    daemon = start("time: ts" + UNPAID, tcp={"reorder": "50ms", "idle": "never"})
    connection = daemon.connect()
    connection.sendall(lines({"kind": "order", "id": 1, "ts": time.time()}))
    records = daemon.wait_for(lambda: connection.sendall(lines({"ts": time.time()})) or daemon.records())
    assert data_of(records) == [{"order": 1, "waited": 0.3}]
    assert daemon.metric("weir_untyped_objects_total") > 0


def test_time_that_weir_was_held_up_is_not_silence(start):
    daemon = start("time: ts" + UNPAID, tcp={"reorder": 0, "idle": "1s"})
    connection = daemon.connect()
    daemon.wait_for_metric("weir_tcp_connections", 1)
    began = time.time()
    connection.sendall(lines({"kind": "order", "id": 1, "ts": began}))
    daemon.wait_for_metric("weir_objects_total", 1)
    daemon.freeze()
    connection.sendall(lines({"kind": "paid", "order": 1, "ts": began + 0.1}))
    connection.sendall(lines({"kind": "order", "id": 2, "ts": began + 0.2}))
    time.sleep(1.5)
    daemon.process.send_signal(signal.SIGCONT)
    assert daemon.wait_for_records(1)[0]["data"]["order"] == 2


def test_an_event_dated_tomorrow_costs_only_itself(start):
    daemon = start(COUNTED)
    now = time.time()
    times = [now - 3, now + 86_400, now - 2, now - 1]
    daemon.send(lines(*({"n": n, "key": "a", "ts": ts} for n, ts in enumerate(times))))
    assert data_of(daemon.stop()) == [{"n": 0, "count": 1}, {"n": 2, "count": 2}, {"n": 3, "count": 3}]
    assert [reject["reason"] for reject in daemon.rejects()] == ["future_time"]


def test_future_can_be_widened(start):
    daemon = start(COUNTED, tcp={"future": "2d"})
    daemon.send(lines({"n": 0, "key": "a", "ts": time.time() + 86_400}))
    assert data_of(daemon.stop()) == [{"n": 0, "count": 1}]


def test_reorder_sorts_and_what_is_later_still_is_counted(start):
    daemon = start(COUNTED, tcp={"reorder": "5s", "idle": "never"})
    connection = daemon.connect()
    connection.sendall(lines(*({"n": n, "key": "a", "ts": 1000 + n} for n in [3, 1, 2, 100])))
    assert [data["n"] for data in data_of(daemon.wait_for_records(3))] == [1, 2, 3]
    connection.sendall(lines({"n": 4, "key": "a", "ts": 1004}))
    daemon.wait_for_metric("weir_late_objects_total", 1)
    assert [data["n"] for data in data_of(daemon.stop())] == [1, 2, 3, 100]
    assert [reject["reason"] for reject in daemon.rejects()] == ["late"]


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_a_connection_that_lags_gives_the_records_of_the_sorted_input(start, weir, workers):
    generator = random.Random(5)
    events = [{"n": n, "key": generator.randrange(40), "ts": 1000 + n / 100} for n in range(3000)]
    daemon = start(COUNTED, tcp={"idle": "never"}, workers=workers)
    ahead, behind = daemon.connect(), daemon.connect()
    daemon.wait_for_metric("weir_tcp_connections", 2)
    for first in range(0, 3300, 100):  # 300 events are 3 s.
        ahead.sendall(lines(*events[first : first + 100 : 2]))
        behind.sendall(lines(*events[max(first - 299, 0) : max(first - 200, 0) : 2]))
    records = daemon.stop()

    (weir.folder / "sorted.jsonl").write_bytes(lines(*events))
    expected = [json.loads(line) for line in weir("replay", "rules.yaml", "sorted.jsonl").stdout.splitlines()]
    assert len(expected) == 3000
    assert sorted(data_of(records), key=lambda data: data["n"]) == data_of(expected)
    assert daemon.rejects() == []

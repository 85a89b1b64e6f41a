"""Rules that name no `time`, beside Sigma rules whose mapping does."""

import time
from datetime import datetime

import pytest
from replaying import lines as text_of
from replaying import records, write
from running_daemon import lines
from sigma_files import documents, evtx, rule, run, stamp, titles

WHOAMI = rule("whoami", {"Image": "whoami"})
TWICE = {
    "title": "twice",
    "correlation": {"type": "event_count", "rules": ["whoami"], "timespan": "1m", "condition": {"gte": 2}},
}
COUNTED = """
types:
  failure: {where: kind == 'failure'}
rules:
  - name: counted
    when:
      - {match: failure, as: f}
      - {aggregate: failure, where: user == f.user, last: 10m, compute: {count: count()}, as: recent}
    then: [{emit: {count: recent.count}}]
"""
UNPAID = """
types:
  order: {where: kind == 'order'}
  paid: {where: kind == 'paid'}
rules:
  - name: unpaid
    when: [{match: order, as: o}, {not: paid, where: order == o.id, next: 300ms}]
    then: [{emit: {order: o.id, has_time: time(o) != null}}]
"""
FAILURE = {"kind": "failure", "user": "ann"}
WINLOGBEAT = "sigma: {mapping: winlogbeat}\n"


def whoami(seconds):
    return evtx({"Image": "whoami"}, seconds)


def counts(found):
    return [record["data"]["count"] for record in found if record["rule"] == "counted"]


@pytest.mark.parametrize("workers", [1, 3])
def test_the_daemon_and_replay_count_events_that_lack_the_mappings_time(start, weir, workers):
    events = [FAILURE, whoami(0), FAILURE, FAILURE, whoami(700), FAILURE]
    daemon = start(documents(COUNTED, WHOAMI), workers=workers)
    daemon.send(lines(*events))
    assert counts(daemon.stop()) == [1, 2, 3, 1]
    assert daemon.rejects() == []
    assert counts(run(weir, [COUNTED, WHOAMI], events, "--workers", workers)) == [1, 2, 3, 1]


def test_a_file_needs_no_time_at_all(weir):
    assert counts(run(weir, [COUNTED, WHOAMI], [FAILURE] * 3)) == [1, 2, 3]


@pytest.mark.parametrize("before", [[], [whoami(0)]], ids=["no Sigma event", "an old Sigma event"])
def test_an_absence_fires_in_silence(start, before):
    daemon = start(documents(UNPAID, WHOAMI), tcp={"reorder": "50ms", "idle": "100ms"})
    orders = [{"kind": "order", "id": 1}, {"kind": "paid", "order": 1}, {"kind": "order", "id": 2}]
    daemon.connect().sendall(lines(*before, *orders))
    assert daemon.wait_for_records(len(before) + 1)[-1]["data"] == {"order": 2, "has_time": True}
    assert titles(daemon.stop()).count("unpaid") == 1
    assert daemon.rejects() == []


def test_they_do_not_make_old_sigma_events_late(weir):
    write(weir, "r.yml", documents(COUNTED, WHOAMI, TWICE))
    result = weir("replay", "r.yml", input=text_of([FAILURE, whoami(0), FAILURE, whoami(10)]))
    assert result.returncode == 0, result.stderr
    assert titles(records(result)) == ["counted", "counted", "twice"]


def test_an_event_that_has_the_mappings_time_uses_it(weir):
    events = [FAILURE | {"@timestamp": stamp(seconds)} for seconds in (700, 0, 10)]
    found = run(weir, [COUNTED, WINLOGBEAT, WHOAMI], events)
    assert [record["time"] for record in found] == [stamp(0), stamp(10), stamp(700)]
    assert counts(found) == [1, 2, 1]


def test_the_field_may_hold_something_else(start):
    daemon = start(documents(COUNTED, WINLOGBEAT, WHOAMI))
    daemon.send(lines(*(FAILURE | {"@timestamp": value} for value in ("noon", time.time() + 86_400))))
    assert counts(daemon.stop()) == [1, 2]
    assert daemon.rejects() == []


@pytest.mark.parametrize("more", [{}, {"@timestamp": "noon"}])
def test_an_entity_is_written(weir, more):
    native = """
types:
  user: {where: kind == 'user', key: [name]}
rules:
  - name: known
    when: [{match: user, as: u}]
    then: [{emit: {name: u.name}}]
"""
    found = run(weir, [native, WINLOGBEAT, WHOAMI], [{"kind": "user", "name": "ann", **more}])
    assert titles(found) == ["known"]


def test_under_flat_they_fit_the_log_source_too(weir):
    assert counts(run(weir, [COUNTED, WHOAMI, TWICE], [FAILURE] * 2, "--sigma-mapping", "flat")) == [1, 2]


@pytest.mark.parametrize(
    ("native", "event"),
    [
        (COUNTED, {"Image": "whoami"}),
        ("time: '@timestamp'" + COUNTED, FAILURE),
        (COUNTED.replace("'failure'}", "'failure', time: ts}"), FAILURE),
    ],
    ids=["only Sigma's", "top-level time", "the type's time"],
)
def test_a_time_that_was_asked_for_is_still_needed(weir, native, event):
    write(weir, "r.yml", documents(native, WHOAMI, TWICE))
    result = weir("replay", "r.yml", write(weir, "in.jsonl", [event]), "--sigma-mapping", "flat")
    assert "1 missing_time" in result.stderr
    assert records(result) == []


def test_a_window_outlasts_the_adding_of_a_sigma_rule_and_a_restart(start):
    rules = documents(COUNTED, WHOAMI)
    daemon = start(COUNTED)
    daemon.send(lines(FAILURE))
    daemon.wait_for_records(1)
    daemon.reload(rules)
    daemon.send(lines(FAILURE))
    assert counts(daemon.wait_for_records(2)) == [1, 2]
    daemon.stop()

    daemon = start(rules, workers=3)
    daemon.send(lines(FAILURE, whoami(0), FAILURE))
    assert counts(daemon.stop()) == [3, 4]
    assert daemon.rejects() == []


def test_an_event_that_waits_for_order_keeps_its_time_of_arrival_over_a_restart(start):
    rules = documents(COUNTED.replace("{count: recent.count}", "{at: time(f)}"), WHOAMI)
    settings = {"tcp": {"reorder": "1m", "idle": "never"}, "limits": {"log": "1KiB"}}
    daemon = start(rules, **settings)
    sender = daemon.connect()
    sender.sendall(lines(whoami(0), FAILURE))
    daemon.wait_for_records(1)
    arrived_by = time.time()
    daemon.wait_for_metric("weir_snapshots_total", daemon.metric("weir_snapshots_total") + 2)
    assert titles(daemon.records()) == ["whoami"]
    daemon.close()

    daemon = start(rules, **settings)
    daemon.connect().sendall(lines(whoami(700)))
    (record,) = daemon.wait_for(lambda: [r for r in daemon.records() if r["rule"] == "counted"])
    assert datetime.fromisoformat(record["data"]["at"]).timestamp() <= arrived_by

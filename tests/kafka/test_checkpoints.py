"""State that moves from one instance to the next."""

import contextlib
import random
import signal
import time

import pytest
from cluster import ONE_BY_ONE
from confluent_kafka import TopicPartition
from receivers import make_receiver
from running_daemon import ECHO_RULES, numbers_of
from test_alertmanager import seconds_left

STORE = """
types:
  put: {where: kind == 'put', key: [n], delete: gone}
  get: {where: kind == 'get'}
rules:
  - name: found
    when: [{match: get, as: g}, {match: put, where: n == g.n, as: p}]
    then: [{emit: {n: p.n, pad: p.pad}}]
"""
COUNT = """
time: ts
types: {thing: {where: n != null}}
rules:
  - name: count
    when:
      - {match: thing, as: t}
      - {aggregate: thing, where: user == t.user, last: 1h, compute: {seen: count()}, as: w}
    then: [{emit: {n: w.seen}}]
"""
DOWN = """
types: {host: {where: n != null, key: [n]}}
rules: [{name: down, when: [{match: host, where: down, as: h}], then: [{emit: {n: h.n}}]}]
"""
QUICK = {"timeout": "2s"}


def pad_of(n):
    return random.Random(n).randbytes(100).hex()


def things(count, user="ann"):
    return [{"n": 0, "user": user, "ts": time.time() - 5}] * count


def test_large_units_commit_apart_and_all_are_restored(kafka):
    topic = kafka.topic("in", 4)
    sources = {"in": {"topic": topic, "key": "n"}}
    pads = [random.Random(n).randbytes(5000).hex() for n in range(2400)]
    kafka.send(topic, ({"kind": "put", "n": n, "pad": pad} for n, pad in enumerate(pads)), "n")
    first = kafka.start(STORE, sources, kafka=QUICK)
    first.wait_for(lambda: sum(kafka.committed(topic)) == len(pads))
    before = first.metric("weir_kafka_commits_total")
    first.reload(STORE + "# New rules bring a snapshot of each unit.\n")
    assert first.metric("weir_kafka_commits_total") >= before + 2
    first.close()

    second = kafka.start(STORE, sources, kafka=QUICK)
    wanted = range(0, len(pads), 37)
    kafka.send(topic, ({"kind": "get", "n": n} for n in wanted), "n")
    found = {r["data"]["n"]: r["data"]["pad"] for r in second.wait_for_records(len(wanted))}
    assert found == {n: pads[n] for n in wanted}


def test_a_state_larger_than_a_message_is_restored_and_then_shrinks(kafka):
    topic = kafka.topic("in")
    sources = {"in": {"topic": topic, "key": "n"}}
    count = 40_000
    first = kafka.start(STORE, sources, kafka=QUICK)
    kafka.send(topic, ({"kind": "put", "n": n, "pad": pad_of(n)} for n in range(count)))
    first.wait_for(lambda: kafka.committed(topic) == [count])

    # A little input costs a little checkpoint, however large the state. One of two may bring a snapshot due.
    costs = []
    for n in count, count + 1, count + 2:
        commits, before = (
            first.metric(f"weir_kafka_{name}_total") for name in ("commits", "checkpoint_bytes")
        )
        kafka.send(topic, [{"kind": "put", "n": n, "pad": pad_of(n)}])
        first.wait_for_metric("weir_kafka_commits_total", commits + 1)
        costs.append(first.metric("weir_kafka_checkpoint_bytes_total") - before)
    assert sorted(costs)[1] < 2000
    first.wait_for(lambda: kafka.committed(topic) == [count + 3])
    first.close()
    assert sum(map(len, kafka.checkpoint_pieces().values())) > 3_000_000

    second = kafka.start(STORE, sources, kafka=QUICK)
    wanted = [*range(0, count, 97), count + 2]
    kafka.send(topic, ({"kind": "get", "n": n} for n in wanted))
    assert [r["data"] for r in second.wait_for_records(len(wanted))] == [
        {"n": n, "pad": pad_of(n)} for n in wanted
    ]
    second.wait_for_metric("weir_firings_total", len(wanted))
    assert second.metric("weir_objects_total") == len(wanted)

    kafka.send(topic, ({"kind": "put", "n": n, "gone": True} for n in range(count)))
    second.wait_for_metric("weir_objects_total", len(wanted) + count)
    (second.folder / "rules.yaml").write_text(STORE + "    labels: {a: b}\n")  # New rules bring a snapshot.
    assert second.request("/-/reload", "POST")[0] == 200
    second.stop()
    assert sum(map(len, kafka.checkpoint_pieces().values())) < 1_000_000


def test_changed_rules_take_over_at_a_reload_and_at_a_restart(kafka):
    topic = kafka.topic("in", 2)
    sources = {"in": {"topic": topic, "key": "user", "reorder": 0}}
    echo = "  - {name: echo, when: [{match: thing}], then: [{emit: {n: 0}}]}\n"
    first = kafka.start(COUNT, sources)
    kafka.send(topic, things(2), "user")
    first.wait_for_records(2)

    (first.folder / "rules.yaml").write_text(COUNT.replace("user == t.user", "ip == t.ip"))
    status, text = first.request("/-/reload", "POST")
    assert status == 500 and "partitioned by `ip`" in text and first.metric("weir_reload_success") == 0
    (first.folder / "rules.yaml").write_text(COUNT.replace("rules:\n", "rules:\n" + echo))
    first.process.send_signal(signal.SIGHUP)
    first.wait_for_log("started afresh: echo")
    kafka.send(topic, things(1), "user")
    assert sorted(numbers_of(first.wait_for_records(4))) == [0, 1, 2, 3]
    first.wait_for(lambda: first.metric("weir_firings_total", rule="count") == 3)
    first.stop()

    sources["in"]["reorder"] = "1ms"
    second = kafka.start(COUNT + "    labels: {a: b}\n", sources)
    kafka.send(topic, things(1), "user")
    (record,) = second.wait_for_records(1)
    assert (record["data"], record["labels"]) == ({"n": 4}, {"a": "b"})
    assert "removed: echo" in second.log()


def test_a_woken_instance_cannot_commit_what_another_has_done(kafka):
    topic, out = kafka.topic("in"), kafka.topic("out")
    sources = {"in": {"topic": topic, "key": "user", "reorder": 0}}
    sinks = {"out": {"topic": out}, "copy": {"type": "stdout"}}
    zombie = kafka.start(COUNT, sources, sinks, {**QUICK, "commit": "1h"})
    kafka.send(topic, things(3))
    zombie.wait_for_metric("weir_firings_total", 3)
    zombie.freeze()
    heir = kafka.start(COUNT, sources, sinks, QUICK)
    heir.wait_for_records(3)
    # A stop would commit. Either it hears first that it was dropped, or the broker refuses.
    assert zombie.stop() == []
    assert "will be processed again" in zombie.log()
    kafka.send(topic, things(1))
    assert numbers_of(kafka.reader(out).wait_for(4)) == [1, 2, 3, 4]


def test_records_of_a_transaction_that_a_crash_cuts_short_come_once(kafka):
    topic, out = kafka.topic("in"), kafka.topic("out")
    parts = COUNT, {"in": {"topic": topic, "key": "user", "reorder": 0}}, {"out": {"topic": out}}
    count = 20_000
    kafka.send(topic, things(count))
    written = kafka.reader(out, "read_uncommitted")
    first = kafka.start(*parts, {**QUICK, "options": ONE_BY_ONE})
    first.wait_for(lambda: written.consumer.get_watermark_offsets(TopicPartition(out, 0))[1] > 0)
    first.close()
    second = kafka.start(*parts, QUICK)
    kafka.reader(out).wait_for(count)
    second.stop()
    assert numbers_of(kafka.read_all(out).values()) == list(range(1, count + 1))
    written.wait_for(count + 1)  # So the crash did come inside a transaction.


def test_another_sink_gets_the_same_records_from_the_next_owner(kafka, tmp_path):
    """Their times are those of arrival, so processing the input again would give other ids."""
    topic, out = kafka.topic("in"), kafka.topic("out")
    with contextlib.closing(make_receiver("tcp", tmp_path)) as receiver:
        parts = ECHO_RULES, {"in": {"topic": topic}}, {"out": {"topic": out}, "it": receiver.sink}, QUICK
        first = kafka.start(*parts, state="none")
        reader = kafka.reader(out)
        for n in range(3):
            kafka.send(topic, [{"n": n}])
            reader.wait_for(n + 1)
        first.close()
        second = kafka.start(*parts[:2], {"it": {"type": "stdout"}}, QUICK)
        assert second.wait_for_records(3) == reader.values()
        second.stop()
        assert kafka.start(*parts[:2], {"it": {"type": "stdout"}}, QUICK).stop() == []


def test_a_dead_sink_has_its_records_in_the_spool_and_not_in_the_checkpoint(kafka, tmp_path):
    topic = kafka.topic("in")
    with contextlib.closing(make_receiver("tcp", tmp_path)) as receiver:
        parts = ECHO_RULES, {"in": {"topic": topic}}, {"it": receiver.sink}, QUICK
        first = kafka.start(*parts, state=str(tmp_path / "state"))
        kafka.send(topic, [{"n": n} for n in range(3)])
        first.wait_for_metric("weir_sink_spool_bytes", 1)
        first.wait_for(
            lambda: (
                first.metric("weir_kafka_outbox_bytes") == 0
                and first.metric("weir_sink_backlog_records") == 3
            )
        )
        commits = first.metric("weir_kafka_commits_total")
        kafka.send(topic, [{}])
        first.wait_for_metric("weir_kafka_commits_total", commits + 1)
        first.close()
        receiver.start()
        second = kafka.start(*parts, state=str(tmp_path / "state"))
        second.wait_for(lambda: len(receiver.data) >= 3)
        second.stop()
        assert receiver.numbers() == [0, 1, 2]


def test_the_next_owner_keeps_an_alert_up_and_resolves_it(kafka, tmp_path):
    topic = kafka.topic("in")
    with contextlib.closing(make_receiver("alertmanager", tmp_path)) as receiver:
        receiver.start()
        parts = DOWN, {"in": {"topic": topic, "key": "n"}}, {"it": receiver.sink}
        first = kafka.start(*parts)
        kafka.send(topic, [{"n": 1, "down": True}])
        first.wait_for_metric("weir_records_total", 1)
        first.stop()
        receiver.items.clear()
        second = kafka.start(*parts)
        second.wait_for(lambda: receiver.items)
        kafka.send(topic, [{"n": 1, "down": False}])
        second.wait_for(lambda: len(receiver.items) == 2)
        repeated, resolved = receiver.items
        assert repeated["labels"] == resolved["labels"]
        assert seconds_left(resolved) <= 0 < seconds_left(repeated)


def test_a_dropped_instance_lets_go_of_the_alerts_that_it_had_committed(kafka, tmp_path):
    topic = kafka.topic("in")
    sources = {"in": {"topic": topic, "key": "n", "reorder": 0}}
    with (
        contextlib.closing(make_receiver("alertmanager", tmp_path)) as receiver,
        contextlib.closing(make_receiver("alertmanager", tmp_path)) as other,
    ):
        receiver.start()
        other.start()
        first = kafka.start(DOWN, sources, {"it": other.sink}, QUICK)
        kafka.send(topic, [{"n": 1, "down": True}])
        first.wait_for(lambda: other.items)
        first.stop()

        # It never commits that 1 has ceased, or that 2 has fired.
        sinks = {"it": {**receiver.sink, "resend": "100ms"}}
        zombie = kafka.start(DOWN, sources, sinks, {**QUICK, "commit": "1h"})
        kafka.send(topic, [{"n": 1, "down": False}, {"n": 2, "down": True}])
        zombie.wait_for_metric("weir_firings_total", 1)
        zombie.wait_for(lambda: receiver.items)
        zombie.freeze()

        heir = kafka.start(DOWN, sources, {"it": other.sink}, QUICK)
        kafka.send(topic, [{"n": 2, "down": False}, {"n": 3, "down": True}])
        heir.wait_for(lambda: 3 in other.numbers())
        heir.wait_for(lambda: heir.metric("weir_kafka_outbox_bytes") == 0)
        heir.stop()

        zombie.process.send_signal(signal.SIGCONT)
        zombie.wait_for(lambda: receiver.numbers().count(3) >= 4)
        posted = receiver.numbers()
        assert set(posted[posted.index(3) :]) == {3}
        assert 2 not in posted


@pytest.mark.parametrize("damage", ["piece", "tombstone", "topic"])
def test_a_damaged_checkpoint_is_an_error_and_never_an_empty_start(kafka, damage):
    topic = kafka.topic("in")
    sources = {"in": {"topic": topic, "key": "user"}}
    kafka.start(COUNT, sources).stop()
    checkpoints = f"{kafka.group}-checkpoints"
    if damage == "topic":
        kafka.delete(checkpoints)
    else:
        key, value = min(kafka.checkpoint_pieces().items())
        kafka.producer.produce(checkpoints, value[:-1] if damage == "piece" else None, key)
        kafka.producer.flush()
    daemon = kafka.start(COUNT, sources, ready=False)
    daemon.wait(1)
    assert "cannot be used: partition 0" in daemon.log()


def test_the_state_outlasts_the_offsets(kafka):
    topic = kafka.topic("in")
    sources = {"in": {"topic": topic, "key": "user", "reorder": 0}}
    first = kafka.start(COUNT, sources)
    kafka.send(topic, things(2))
    first.wait_for_records(2)
    first.stop()
    kafka.reset_offsets(topic)
    kafka.send(topic, things(1))
    assert numbers_of(kafka.start(COUNT, sources).wait_for_records(1)) == [3]


def test_a_unit_has_one_owner_while_a_topic_is_being_added(kafka):
    sources = {name: {"topic": kafka.topic(name, 4)} for name in "ab"}
    old = kafka.start(ECHO_RULES, {"a": sources["a"]})
    new = kafka.start(ECHO_RULES, sources)
    new.wait_for(lambda: (old.metric("weir_kafka_units"), new.metric("weir_kafka_units")) == (2, 2))
    for n in range(4):
        kafka.send(sources["b"]["topic"], [{"n": n}], partition=n)
    new.wait_for_records(2)
    assert old.stop() == []
    assert sorted(numbers_of(new.wait_for_records(4))) == [0, 1, 2, 3]

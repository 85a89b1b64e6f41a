"""What every kind of sink must do."""

import contextlib
import json
from pathlib import Path

import pytest
from receivers import make_receiver
from running_daemon import numbered, numbers_of

SCHEMA = json.loads((Path(__file__).resolve().parents[2] / "docs/schema/config.json").read_text())
KINDS = [name.removesuffix("_sink") for name in SCHEMA["$defs"] if name.endswith("_sink")]
KINDS.remove("kafka")  # It needs a broker, so tests/kafka has it.
HEALTHY = {"type": "file", "path": "healthy.jsonl"}
PAD = "x" * 20_000
PAST_MEMORY = 1200  # Records with that padding.


@pytest.fixture(params=KINDS)
def receiver(request, tmp_path):
    with contextlib.closing(make_receiver(request.param, tmp_path)) as receiver:
        yield receiver


@pytest.fixture
def run(start, receiver):
    def run(**settings):
        return start(sinks={"it": receiver.sink, "healthy": HEALTHY}, process=receiver.process, **settings)

    return run


def test_a_stop_delivers_every_record_once_and_in_order(run, receiver):
    receiver.start()
    daemon = run(limits={"drain": "1m"})
    daemon.send(numbered(range(2000)))
    daemon.stop()
    daemon.wait_for(lambda: len(receiver.data) >= 2000, after_exit=True)
    assert receiver.numbers() == list(range(2000))


def test_text_stays_text_at_any_length(run, receiver):
    texts = ['"},{"n":9}\n\r\x00\x1b\\ {{id}} ${HOME} <b>&é\u2028😀', "y" * (3 << 20)]
    receiver.start()
    daemon = run()
    daemon.send(b"".join(numbered([1], pad=text) for text in texts))
    daemon.wait_for(lambda: len(receiver.data) == 2)
    assert [data["pad"] for data in receiver.data] == texts
    daemon.wait_for_metric("weir_records_total", 2, sink="it")
    daemon.wait_for(lambda: daemon.metric("weir_sink_backlog_records") == 0)
    assert daemon.metric("weir_sink_errors_total") == 0


def test_it_gets_only_what_is_routed_to_it(run, receiver):
    rules = """
types: {thing: {where: n != null}}
rules:
  - {name: odd, when: [{match: thing, where: n % 2 == 1, as: t}], then: [{emit: {n: t.n}, to: [it]}]}
  - {name: even, when: [{match: thing, where: n % 2 == 0, as: t}], then: [{emit: {n: t.n}, to: [healthy]}]}
"""
    receiver.start()
    daemon = run(rules=rules)
    daemon.send(numbered(range(6)))
    daemon.wait_for(lambda: len(receiver.data) >= 3)
    assert receiver.numbers() == [1, 3, 5]


def test_while_it_is_dead_the_others_go_on_and_it_catches_up(run, receiver, tmp_path):
    daemon = run()
    connection = daemon.connect()
    connection.sendall(numbered(range(PAST_MEMORY), pad=PAD))
    daemon.wait_for_metric("weir_records_total", PAST_MEMORY, sink="healthy")
    daemon.wait_for_metric("weir_sink_backlog_records", PAST_MEMORY, sink="it")
    assert daemon.metric("weir_sink_spool_bytes", sink="it") > 0
    receiver.start()
    connection.sendall(numbered(range(PAST_MEMORY, 2000)))
    daemon.wait_for(lambda: len(receiver.data) >= 2000)
    assert (
        receiver.numbers() == numbers_of(daemon.wait_for_records(2000, "healthy.jsonl")) == list(range(2000))
    )
    daemon.wait_for(lambda: daemon.metric("weir_sink_spool_bytes") == 0)
    assert not list(tmp_path.glob("weir-state/spool/*/*"))


def test_what_it_has_not_taken_comes_after_a_restart(run, receiver):
    daemon = run(limits={"drain": 0})
    daemon.send(numbered(range(5)))
    daemon.wait_for_metric("weir_sink_backlog_records", 5, sink="it")
    daemon.stop()
    assert "sink 'it' keeps 5 records" in daemon.log()
    receiver.start()
    daemon = run()
    daemon.send(numbered([5]))
    daemon.wait_for(lambda: len(receiver.data) >= 6)
    assert receiver.numbers() == list(range(6))


def test_without_a_state_folder_its_loss_is_reported(run):
    daemon = run(state="none", limits={"drain": "100ms"})
    daemon.send(numbered(range(5)))
    daemon.wait_for_records(5, "healthy.jsonl")
    daemon.process.terminate()
    daemon.wait(status=1)
    assert "sink 'it' did not write 5 records" in daemon.log()

"""What a start makes of the state folder: whole, torn, damaged or old."""

import contextlib
import json
import shutil

import ledger
import pytest
from conftest import ROOT
from receivers import HttpReceiver, TcpReceiver, seconds_left
from running_daemon import numbered, numbers_of, read_json_lines

STATES = ROOT / "tests/states"
SETTINGS = {
    "sources": {"http": {"type": "http", "listen": 0}},
    "sinks": {"out": {"type": "file", "path": "out"}},
}
COUNT_RULES = """
types: {thing: {where: n != null}}
rules:
  - name: count
    when: [{match: thing, as: t}, {aggregate: thing, last: 1h, compute: {n: count()}, as: a}]
    then: [{emit: {n: a.n}}]
"""


def only(folder, pattern):
    (path,) = folder.glob(f"weir-state/store/{pattern}")
    return path


def store_content(folder):
    return {path.name: path.read_bytes() for path in folder.glob("weir-state/store/*")}


@pytest.fixture
def crashed(start, tmp_path):
    """Two events are in the snapshot, and two in the log."""
    for first, end in [(0, "stop"), (2, "close")]:
        daemon = start(COUNT_RULES, **SETTINGS)
        for n in (first, first + 1):
            daemon.post(numbered([n], pad="findable"))
        daemon.wait_for_records(first + 2, "out")
        getattr(daemon, end)()
    return tmp_path


@pytest.mark.parametrize("end", ["stop", "close"])
def test_a_key_outlasts_a_restart(start, end):
    for turn in range(3):
        daemon = start(**SETTINGS)
        assert ("duplicate" in daemon.post(numbered([1]), key="a")) == (turn > 0)
        getattr(daemon, end if turn < 2 else "stop")()
    assert numbers_of(daemon.records("out")) == [1]


def test_replay_repeats_no_reject_and_counts_nothing(start):
    daemon = start(**SETTINGS)
    daemon.post(numbered([1, 2]) + b"oops\n")
    daemon.wait_for(daemon.rejects)
    daemon.close()
    daemon = start(**SETTINGS)
    daemon.post(numbered([3]))
    assert [daemon.metric(f"weir_{name}_total") for name in ("objects", "firings", "rejects")] == [1, 1, 0]
    daemon.stop()
    assert len(daemon.rejects()) == 1 and "rejected" not in daemon.log()


def test_what_tcp_brought_is_logged_without_a_record_to_prompt_it(start):
    rules = COUNT_RULES.replace("{match: thing, as: t}", "{match: thing, where: n == 0, as: t}")
    daemon = start(rules)
    daemon.send(numbered([1, 2]))
    daemon.wait_for(lambda: b'{"n": 2}' in only(daemon.folder, "*.log").read_bytes())
    daemon.close()
    daemon = start(rules)
    daemon.send(numbered([0]))
    assert numbers_of(daemon.stop()) == [3]


@pytest.mark.parametrize("is_copied", [False, True])
def test_a_large_log_is_recovered_and_then_removed_but_not_from_a_linked_copy(start, tmp_path, is_copied):
    """It is written in many blocks that bypass the page cache, and its space is freed in steps."""
    rules = COUNT_RULES.replace("{match: thing, as: t}", "{match: thing, where: n == 0, as: t}")
    daemon = start(rules)
    daemon.send(numbered([*range(1, 20_000), 0], pad="x" * 1000))
    daemon.wait_for_records(1)
    daemon.close()
    log = only(tmp_path, "*.log")
    size = log.stat().st_size
    if is_copied:
        (tmp_path / "copy").hardlink_to(log)
    with log.open("rb") as removed:
        daemon = start(rules)
        daemon.send(numbered([0]))
        assert numbers_of(daemon.stop())[-1] == 20_001
        assert not log.exists() and (len(removed.read()) > size // 2) == is_copied


def test_an_outdated_file_that_cannot_be_shrunk_is_still_removed(start, crashed):
    target = crashed / "elsewhere"
    target.write_bytes(bytes(9 << 20))
    outdated = crashed / "weir-state/store/000000000000.log"
    outdated.symlink_to(target)
    start(COUNT_RULES, **SETTINGS)
    assert not outdated.is_symlink() and target.stat().st_size == 9 << 20


def test_a_request_is_recovered_whole_or_not_at_all(start, tmp_path):
    rules = COUNT_RULES.replace("{match: thing, as: t}", "{match: thing, where: n == 0, as: t}")
    body = numbered(range(1, 3001), pad="x" * 1000)
    daemon = start(rules, **SETTINGS)
    daemon.post(body, key="large")
    daemon.close()
    log = only(tmp_path, "*.log")
    log.write_bytes(log.read_bytes()[: len(body) * 3 // 4])
    daemon = start(rules, **SETTINGS)
    assert "duplicate" not in daemon.post(body, key="large")
    daemon.post(numbered([0]))
    assert numbers_of(daemon.wait_for_records(1, "out")) == [3001]


def test_a_dead_sink_does_not_pin_the_log_and_loses_nothing_in_a_crash(start, tmp_path):
    with contextlib.closing(TcpReceiver()) as receiver:
        settings = {**SETTINGS, "sinks": {"it": receiver.sink}, "limits": {"log": "64KiB"}}
        daemon = start(**settings)
        for n in range(50):
            daemon.post(numbered([n], pad="x" * 20_000))
        daemon.wait_for(lambda: daemon.metric("weir_store_bytes") < 200_000)
        daemon.post(numbered([50]))
        daemon.close()
        receiver.start()
        start(**settings).wait_for(lambda: len(receiver.data) >= 51)
        assert receiver.numbers() == list(range(51))


def test_a_record_in_flight_comes_again_with_its_id(start):
    with contextlib.closing(HttpReceiver()) as receiver:
        receiver.answer = lambda _: (503, {}, b"")
        receiver.start()
        daemon = start(sinks={"it": receiver.sink})
        daemon.send(numbered([1]))
        daemon.wait_for(lambda: receiver.requests)
        daemon.close()
        receiver.answer = lambda _: None
        start(sinks={"it": receiver.sink}).wait_for(lambda: receiver.items)
        assert receiver.items == json.loads(receiver.requests[0].body)


def test_a_sink_that_is_taken_out_after_a_crash_keeps_its_records(start):
    with contextlib.closing(TcpReceiver()) as receiver:
        daemon = start(sinks={"it": receiver.sink})
        daemon.send(numbered([1, 2]))
        daemon.wait_for_metric("weir_sink_errors_total", 1)
        daemon.close()
        start().stop()
        receiver.start()
        start(sinks={"it": receiver.sink}).wait_for(lambda: len(receiver.data) >= 2)
        assert receiver.numbers() == [1, 2]


@pytest.mark.parametrize("change", ["lost", "torn", "zeros", "foreign", "moved"])
def test_the_unsynced_end_of_a_file_is_mended(start, tmp_path, change):
    daemon = start(**SETTINGS)
    daemon.post(numbered(range(4)))
    daemon.wait_for_records(4, "out")
    daemon.close()
    log, out = only(tmp_path, "*.log"), tmp_path / "out"
    whole = out.read_bytes()
    first, _, rest = whole.partition(b"\n")
    # The log ends with the records, before any note that the file has them.
    content = log.read_bytes()
    end = content.find(b"\xff-block\n", content.rindex(whole[-50:]))
    log.write_bytes(content[:end] if end > 0 else content)
    torn = whole[: len(first) + 20]
    out.write_bytes(
        {"lost": b"", "zeros": torn + bytes(50) + whole[-30:], "foreign": first + b"\n{}\n" + rest}.get(
            change, torn
        )
    )
    if change == "moved":
        (tmp_path / "old").mkdir()
        out.rename(tmp_path / "old/out.1")
    start(**SETTINGS).stop()
    found = b"".join(path.read_bytes() for path in [*tmp_path.glob("old/*"), out])
    assert found == (first + b"\n{}\n" + rest if change == "foreign" else whole)


@pytest.mark.parametrize("junk", [b"\xff-block\n\x07", bytes(5000), b"x" * 100])
def test_a_torn_end_of_the_log_is_dropped(start, crashed, junk):
    with only(crashed, "*.log").open("ab") as log:
        log.write(junk)
    for n in (4, 5):
        daemon = start(COUNT_RULES, **SETTINGS)
        daemon.post(numbered([n]))
        daemon.wait_for_records(n + 1, "out")
        daemon.close()
    assert numbers_of(daemon.records("out")) == [1, 2, 3, 4, 5, 6]


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at:][1:]


DAMAGE = {
    "an event": ("*.log", lambda content: content.replace(b"findable", b"findabla", 1), "is damaged at byte"),
    "a block's size": ("*.log", lambda content: flipped(content, 20), "is damaged at byte 11"),
    "an empty log": ("*.log", lambda _: b"", "is damaged at byte 0"),
    "a later log": (
        "*.log",
        lambda content: content.replace(b"log 1", b"log 2", 1),
        "is in the format of another",
    ),
    "no log": ("*.log", None, "is missing"),
    "the daemon's part": ("*.snapshot", lambda content: flipped(content, 70), "is damaged at byte 16"),
    "the engine's part": ("*.snapshot", lambda content: flipped(content, -50), "is damaged at byte"),
    "a short snapshot": ("*.snapshot", lambda content: content[:-40], "is damaged at byte"),
    "no snapshot": ("*.snapshot", None, "is missing"),
}


def test_damage_is_an_error_and_never_an_empty_start(weir, start, crashed):
    whole = store_content(crashed)
    for pattern, spoil, message in DAMAGE.values():
        path = only(crashed, pattern)
        path.write_bytes(spoil(whole[path.name])) if spoil else path.unlink()
        before = store_content(crashed)
        result = weir("run", "weir.yaml")
        assert result.returncode == 1 and f"{path.name} {message}" in result.stderr
        assert "move weir-state/store away" in result.stderr
        after = store_content(crashed)
        assert after.keys() == before.keys() and after.get(path.name) == before.get(path.name)
        path.write_bytes(whole[path.name])
    daemon = start(COUNT_RULES, **SETTINGS)
    daemon.post(numbered([4]))
    daemon.stop()
    shutil.rmtree(crashed / "weir-state/store")
    daemon = start(COUNT_RULES, **SETTINGS)
    daemon.post(numbered([5]))
    daemon.stop()
    assert numbers_of(daemon.records("out")) == [1, 2, 3, 4, 5, 1]


def test_ticks_alone_are_not_synced(start):
    daemon = start()
    syncs, logged = daemon.metric("weir_store_syncs_total"), daemon.metric("weir_store_logged_bytes_total")
    daemon.wait_for_metric("weir_store_logged_bytes_total", logged + 600)
    assert daemon.metric("weir_store_syncs_total") <= syncs + 1


def test_ticks_alone_do_not_grow_the_store(start):
    daemon = start(limits={"log": "1KiB"})
    daemon.wait_for_metric("weir_snapshots_total", 4)
    assert daemon.metric("weir_store_bytes") < 5000


def test_the_store_of_format_1_opens(weir, tmp_path):
    """tests/states/README.md says what it holds."""
    folder = shutil.copytree(STATES / "store-1", tmp_path / "copy")
    with contextlib.closing(HttpReceiver("alertmanager")) as pager:
        pager.start()
        with contextlib.closing(
            ledger.spawn(weir, folder, 3, {"PAGER": pager.url, "LATE": "late"})
        ) as daemon:
            daemon.wait_for_log("ready (")
            daemon.post((folder / "next.jsonl").read_bytes())
            daemon.stop()
            assert (
                "afresh" not in daemon.log()
                and "loaded" not in daemon.log()
                and " error " not in daemon.log()
            )
    expected = ledger.by_rule(folder / "expected.jsonl")
    assert ledger.by_rule(folder / "out") == ledger.by_rule(folder / "late") == expected
    states = [json.loads(line) for line in expected["overdrawn"]]
    resolved = [
        alert
        for alert in pager.items
        if alert["labels"]["alertname"] == "overdrawn" and seconds_left(alert) <= 0
    ]
    assert len(resolved) >= sum("cleared" in record for record in states) > 0


def test_a_spool_with_no_store_opens(start, tmp_path):
    shutil.copytree(STATES / "spool-1", tmp_path / "weir-state")
    first = tmp_path / "weir-state/spool/out/000000000000.spool"
    for number in (1, 2):  # As a longer backlog was numbered.
        shutil.copy(first, first.with_stem(f"{number:012}"))
    dead = start(sinks={"out": {"type": "file", "path": "/dev/full"}}, sources=SETTINGS["sources"])
    dead.post(numbered([3]))
    dead.close()
    start(**SETTINGS).stop()
    assert numbers_of(read_json_lines(tmp_path / "out")) == [0, 1, 2] * 3 + [3]

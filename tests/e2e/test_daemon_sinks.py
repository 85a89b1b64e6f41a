"""Records and rejects reach their files, or their loss is reported."""

import os
import resource
import signal
import stat
import subprocess
import threading
import time

import pytest
from running_daemon import numbered, numbers_of

FILE_SINK = {"log": {"type": "file", "path": "out.jsonl"}}
PAD = "x" * 4000
SMALL_SPOOL = {"spool": "1MiB", "drain": "1m"}


def limit_file_size(daemon, size):
    """Stands in for a full disk."""
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_to_picks_sinks_and_the_default_is_all(start):
    rules = """
types: {thing: {where: n != null}}
rules:
  - {name: one, when: [{match: thing, where: n == 1, as: t}], then: [{emit: {n: t.n}, to: [a]}]}
  - {name: two, when: [{match: thing, where: n == 2, as: t}], then: [{emit: {n: t.n}, to: [b, out]}]}
  - {name: all, when: [{match: thing, where: n == 3, as: t}], then: [{emit: {n: t.n}}]}
"""
    files = {name: {"type": "file", "path": name} for name in "ab"}
    daemon = start(rules, sinks={**files, "out": {"type": "stdout"}})
    daemon.send(numbered([1, 2, 3, 1]))
    assert numbers_of(daemon.stop()) == [2, 3]
    assert numbers_of(daemon.records("a")) == [1, 3, 1]
    assert numbers_of(daemon.records("b")) == [2, 3]


def test_a_file_is_appended_to_and_a_torn_line_stays_apart(start, tmp_path):
    (tmp_path / "out.jsonl").write_text('{"data":{"n":0}}')
    daemon = start(sinks=FILE_SINK)
    daemon.send(numbered([1]))
    assert daemon.stop() == []
    assert numbers_of(daemon.records("out.jsonl")) == [0, 1]


def test_rotation_under_load_loses_nothing(start, tmp_path):
    daemon = start(sinks=FILE_SINK)
    connection = daemon.connect()
    for turn in range(5):
        connection.sendall(numbered(range(turn * 2000, (turn + 1) * 2000)))
        (tmp_path / "out.jsonl").rename(tmp_path / f"out.{turn}")
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for((tmp_path / "out.jsonl").exists)
    connection.sendall(numbered([10_000]))
    daemon.stop()
    files = [*(f"out.{turn}" for turn in range(5)), "out.jsonl"]
    assert [n for file in files for n in numbers_of(daemon.records(file))] == list(range(10_001))
    assert daemon.records("out.jsonl")


def test_a_failed_reopen_keeps_the_old_file(start, tmp_path):
    daemon = start(sinks=FILE_SINK)
    (tmp_path / "out.jsonl").rename(tmp_path / "old.jsonl")
    (tmp_path / "out.jsonl").mkdir()
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for_log("keeps writing where it was")
    daemon.send(numbered([1]))
    daemon.stop()
    assert numbers_of(daemon.records("old.jsonl")) == [1]


@pytest.mark.parametrize("remedy", ["room", "rotation"])
def test_a_full_disk_delays_records_and_loses_none(start, tmp_path, remedy):
    daemon = start(sinks=FILE_SINK, state="none")
    limit_file_size(daemon, 30_000)
    daemon.send(numbered(range(10), pad=PAD))
    daemon.wait_for_metric("weir_sink_errors_total", 1)
    daemon.wait_for(lambda: daemon.metric("weir_sink_backlog_records") == 3)
    if remedy == "room":
        limit_file_size(daemon, resource.RLIM_INFINITY)
    else:
        (tmp_path / "out.jsonl").rename(tmp_path / "full.jsonl")
        daemon.process.send_signal(signal.SIGHUP)
    daemon.stop()
    assert numbers_of(daemon.records("full.jsonl") + daemon.records("out.jsonl")) == list(range(10))


def test_a_second_signal_ends_a_stuck_drain_and_keeps_what_is_left(start):
    daemon = start(sinks={"full": {"type": "file", "path": "/dev/full"}}, limits={"drain": "1m"})
    daemon.send(numbered(range(3)))
    daemon.wait_for_metric("weir_sink_backlog_records", 3)
    daemon.process.terminate()
    daemon.wait_for_log("stopping: SIGTERM")
    assert (daemon.request("/-/ready")[0], daemon.request("/-/healthy")[0]) == (503, 200)
    time.sleep(1.1)  # Any sooner, it would count as the same signal.
    daemon.process.terminate()
    daemon.wait(status=1)
    assert "No space left on device" in daemon.log()
    assert "sink 'full' keeps 3 records" in daemon.log()


def test_a_signal_that_comes_twice_at_once_leaves_the_stop_orderly(start):
    daemon = start(sinks={"full": {"type": "file", "path": "/dev/full"}}, limits={"drain": "1s"})
    daemon.send(numbered(range(3)))
    daemon.wait_for_metric("weir_sink_backlog_records", 3)
    daemon.freeze()
    daemon.process.send_signal(signal.SIGINT)  # Two of one kind would merge while it is frozen.
    daemon.stop()
    assert "sink 'full' keeps 3 records" in daemon.log()


def test_a_closed_stdout_stops_the_daemon_after_the_other_sinks_are_done(start):
    daemon = start(sinks={"out": {"type": "stdout"}, **FILE_SINK}, process={"stdout": subprocess.PIPE})
    daemon.process.stdout.close()
    daemon.send(numbered(range(3)))
    daemon.wait(status=1)
    assert "sink 'out' keeps 3 records" in daemon.log()
    assert numbers_of(daemon.records("out.jsonl")) == [0, 1, 2]


@pytest.mark.parametrize("blocking", [True, False])
def test_a_stuck_sink_holds_the_sender_back_and_then_gets_everything(start, blocking):
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, blocking)
    daemon = start(process={"stdout": write_end}, limits=SMALL_SPOOL)
    os.close(write_end)
    connection = daemon.connect()
    connection.settimeout(1)
    line = numbered([7], pad=PAD)
    sent = 0
    with pytest.raises(TimeoutError):
        while sent < 256 << 20:
            sent += connection.send(line[sent % len(line) :])
    assert daemon.metric("weir_sink_backlog_records") > 0
    assert daemon.request("/-/healthy")[0] == 200

    def finish():
        connection.settimeout(None)
        connection.sendall(line[sent % len(line) :])
        connection.close()
        daemon.process.terminate()

    finisher = threading.Thread(target=finish)
    finisher.start()
    with open(read_end, "rb") as records:
        assert sum(b'"n":7' in record for record in records) == sent // len(line) + 1
    finisher.join()
    daemon.wait()


def test_udp_behind_a_stuck_sink_counts_its_drops_and_carries_on(start):
    daemon = start(process={"stdout": subprocess.PIPE}, limits=SMALL_SPOOL)
    peers = [daemon.udp() for _ in range(3)]
    datagram = numbered([1], pad=PAD * 10)
    sent = 3000  # 120 MB, more than all the buffers on the way hold.
    for n in range(sent):
        peers[n % 3].send(datagram)
        if n % 5 == 0:
            daemon.metrics()  # Gives the daemon time to read.
    daemon.wait_for_metric("weir_udp_dropped_total", 1)
    daemon.wait_until_idle()
    records = []
    reader = threading.Thread(target=lambda: records.extend(map(len, daemon.process.stdout)))
    reader.start()
    daemon.wait_for(lambda: len(records) + daemon.metric("weir_udp_dropped_total") == sent)
    daemon.stop()
    reader.join()


def test_a_reject_is_valid_json_that_only_the_owner_can_read(start, tmp_path):
    daemon = start()
    connection = daemon.connect()
    connection.sendall(numbered([1]) + b'{"secret":"\xff\x1b\x00\n[1]\n' + numbered([2]))
    first, second = daemon.wait_for_records(2, "weir-state/rejects.jsonl")
    assert first.keys() == {"time", "source", "sender", "line", "reason", "cause", "text"}
    assert (first["source"], first["sender"]) == ("tcp", f"127.0.0.1:{connection.getsockname()[1]}")
    assert (first["line"], first["reason"], first["text"]) == (2, "invalid_json", '{"secret":"\ufffd\x1b\x00')
    assert (second["line"], second["reason"]) == (3, "not_an_object")
    assert numbers_of(daemon.stop()) == [1, 2]
    assert stat.S_IMODE((tmp_path / "weir-state").stat().st_mode) == 0o700
    assert stat.S_IMODE((tmp_path / "weir-state/rejects.jsonl").stat().st_mode) == 0o600
    assert "rejected line 2" in daemon.log() and "secret" not in daemon.log()


def test_a_flood_of_rejects_fills_neither_the_disk_nor_the_log(start, tmp_path):
    (tmp_path / "bad").touch(mode=0o644)
    daemon = start(rejects="bad", limits={"rejects": "128KiB"})
    daemon.send(b"oops\n" * 20_000)
    daemon.wait_for_metric("weir_rejects_total", 20_000)
    daemon.stop()
    files = sorted(tmp_path.glob("bad*"))
    assert [file.name for file in files] == ["bad", "bad.1"]
    assert all(file.stat().st_size <= 128 << 10 and file.stat().st_mode & 0o77 == 0 for file in files)
    kept = [reject["line"] for reject in daemon.records("bad.1") + daemon.records("bad")]
    assert kept == list(range(kept[0], 20_001))
    assert daemon.log().count("rejected line") < 12


def test_rejects_that_cannot_be_kept_are_counted_and_stop_nothing(start):
    daemon = start(rejects="/dev/full")
    daemon.send(b"oops\n" + numbered([1]))
    daemon.wait_for_metric("weir_rejects_unwritten_total", 1)
    assert numbers_of(daemon.stop()) == [1]


def test_state_none_keeps_no_file(start, tmp_path):
    daemon = start(state="none")
    daemon.send(b"oops\n")
    daemon.stop()
    assert "rejected line 1" in daemon.log()
    assert not (tmp_path / "weir-state").exists()

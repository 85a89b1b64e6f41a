"""Records wait on disk for a dead sink: within bounds, in order, and across a restart."""

import contextlib
import os
import resource
import stat
import threading
from pathlib import Path

import pytest
from receivers import HttpReceiver, TcpReceiver, in_background
from running_daemon import ECHO_RULES, numbered

PAD = "x" * 20_000
NO_WAIT = {"drain": 0}
FULL_DISK = [("kept", "the store holds back the sources"), ("none", "its spool failed")]


@pytest.fixture
def receiver():
    with contextlib.closing(TcpReceiver()) as receiver:
        yield receiver


@pytest.fixture
def segment(start, receiver, tmp_path):
    """What a stop leaves: records 0, 1 and 2, in a frame each."""
    daemon = start(sinks={"it": receiver.sink}, limits=NO_WAIT)
    for n in range(3):
        daemon.send(numbered([n]))
        daemon.wait_for_metric("weir_sink_backlog_records", n + 1)
    daemon.stop()
    (path,) = tmp_path.glob("weir-state/spool/it/*")
    return path


def flood(daemon, count):
    """Sends from a thread, which ends when the daemon has taken it all or gone."""
    connection = daemon.connect()

    def send():
        with contextlib.suppress(OSError):
            for n in range(count):
                connection.sendall(numbered([n], pad=PAD))

    return in_background(send)


def expect_all(daemon, receiver, count):
    daemon.wait_for(lambda: len(receiver.data) >= count)
    assert receiver.numbers() == list(range(count))


def test_memory_does_not_grow_with_a_dead_sinks_backlog(start, receiver, tmp_path):
    # AddressSanitizer would keep what is freed.
    environment = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=1"}
    sinks = {"it": receiver.sink, "healthy": {"type": "file", "path": "/dev/null"}}
    daemon = start(sinks=sinks, process={"env": environment})
    resident = []
    for total in (2500, 10_000):
        flood(daemon, total - int(daemon.metric("weir_records_total")))
        daemon.wait_for_metric("weir_records_total", total, sink="healthy")
        resident.append(daemon.metric("process_resident_memory_bytes"))
    assert daemon.metric("weir_sink_spool_bytes") > 160e6
    assert resident[1] - resident[0] < 75e6  # The backlog grew by 150 MB.
    for path in tmp_path.glob("weir-state/**/*"):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)
    for path in tmp_path.glob("weir-state/spool/it/*"):
        path.unlink()


@pytest.mark.parametrize("state", ["kept", "none"])
def test_a_full_spool_holds_the_sender_back_and_loses_nothing(start, receiver, tmp_path, state):
    (tmp_path / "tmp").mkdir()
    daemon = start(
        sinks={"it": receiver.sink},
        state=state,
        limits={"spool": "2MiB"},
        process={"env": {"TMPDIR": str(tmp_path / "tmp")}},
    )
    flood(daemon, 3000)
    daemon.wait_for_log("its spool is at limits.spool")
    daemon.wait_until_idle()
    assert daemon.metric("weir_objects_total") < 3000
    assert 2 << 20 <= daemon.metric("weir_sink_spool_bytes") < 8 << 20
    assert bool(list(tmp_path.glob("**/*.spool"))) == (state == "kept")
    assert not list((tmp_path / "tmp").iterdir())
    receiver.start()
    expect_all(daemon, receiver, 3000)
    daemon.stop()


@pytest.mark.parametrize(("state", "message"), FULL_DISK)
def test_a_full_disk_holds_the_sender_back_and_loses_nothing(start, receiver, state, message):
    daemon = start(sinks={"it": receiver.sink}, state=state)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (10_000, resource.RLIM_INFINITY))
    flood(daemon, 1200)
    daemon.wait_for_log(message)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    daemon.wait_for_metric("weir_sink_spool_bytes", 1)
    receiver.start()
    expect_all(daemon, receiver, 1200)


def test_a_stop_with_a_full_spool_keeps_all_that_was_read(start, receiver):
    daemon = start(sinks={"it": receiver.sink}, limits={"spool": "1MiB", **NO_WAIT})
    flood(daemon, 3000)
    daemon.wait_for_log("its spool is at limits.spool")
    read = daemon.metric("weir_objects_total")
    daemon.stop()
    daemon = start(sinks={"it": receiver.sink})
    kept = int(daemon.metric("weir_sink_backlog_records"))
    assert kept >= read
    receiver.start()
    expect_all(daemon, receiver, kept)


def test_a_stop_in_the_middle_of_a_segment_repeats_nothing(start):
    with contextlib.closing(HttpReceiver()) as receiver:
        receiver.start()
        for taken in (0, 3, 7, 10):
            receiver.answer = lambda _, taken=taken: (503, {}, b"") if len(receiver.data) >= taken else None
            daemon = start(sinks={"it": {**receiver.sink, "batch": 1}}, limits=NO_WAIT)
            if taken == 0:
                daemon.send(numbered(range(10)))
            daemon.wait_for(lambda d=daemon, left=10 - taken: d.metric("weir_sink_backlog_records") == left)
            daemon.stop()
        assert receiver.numbers() == list(range(10))


def test_a_slow_sink_cannot_prolong_a_stop(start):
    with contextlib.closing(HttpReceiver()) as receiver:
        receiver.answer = lambda _: threading.Event().wait(0.02)
        receiver.start()
        daemon = start(sinks={"it": {**receiver.sink, "batch": 1}}, limits={"drain": "200ms"})
        daemon.send(numbered(range(10_000)))
        daemon.stop()
        assert "records for the next start" in daemon.log()


@pytest.mark.parametrize(("loss", "left"), [("torn", 2), ("last frame", 2), ("file", 0)])
def test_lost_records_refuse_the_start_until_they_are_given_up(weir, start, receiver, segment, loss, left):
    whole = segment.read_bytes()
    segment.write_bytes(whole[: -10 if loss == "torn" else whole.rindex(b"\n0000") + 1])
    if loss == "file":
        segment.unlink()
    for _ in range(2):
        result = weir("run", "weir.yaml", timeout=20)
        assert result.returncode == 1 and "a file is missing or cut short" in result.stderr
    (weir.folder / result.stderr.split()[-1]).touch()
    start(sinks={"it": receiver.sink}, limits=NO_WAIT).stop()
    receiver.start()
    daemon = start(sinks={"it": receiver.sink})
    daemon.send(numbered([left]))
    expect_all(daemon, receiver, left + 1)


def test_the_spool_of_a_removed_sink_may_be_deleted(start, segment):
    segment.unlink()
    start().stop()


def test_a_sink_that_comes_back_is_not_taken_to_lack_what_it_had_delivered(start):
    with contextlib.closing(HttpReceiver()) as receiver:
        receiver.answer = lambda _: (503, {}, b"") if receiver.data else None
        receiver.start()
        settings = {"sinks": {"it": {**receiver.sink, "batch": 1}}, "limits": NO_WAIT}
        daemon = start(**settings)
        daemon.send(numbered(range(3)))
        daemon.wait_for_metric("weir_sink_errors_total", 1)
        daemon.stop()
        start().stop()
        start(**settings).stop()
        receiver.answer = lambda _: None
        expect_all(start(**settings), receiver, 3)


def test_a_file_that_cannot_be_opened_for_a_while_is_not_given_up(start, receiver, tmp_path):
    daemon = start(sinks={"it": receiver.sink})
    flood(daemon, 1200)
    daemon.wait_for_metric("weir_sink_backlog_records", 1200)
    path = min(tmp_path.glob("weir-state/spool/it/*"))
    aside = path.rename(tmp_path / "aside")
    path.symlink_to(path.name)  # Unlike a lack of descriptors, a loop hits only this file.
    receiver.start()
    daemon.wait_for_log("cannot open")
    aside.rename(path)
    expect_all(daemon, receiver, 1200)
    daemon.stop()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"n":1', b'"n":7', "is damaged at byte"),
        (b"\n0000", b"\n0001", "is damaged at byte 13"),
        (b"weir-spool 1", b"weir-spool 2", "is in the format of another version"),
    ],
)
def test_damage_refuses_the_start_and_changes_nothing(weir, segment, old, new, message):
    damaged = segment.read_bytes().replace(old, new, 1)
    segment.write_bytes(damaged)
    result = weir("run", "weir.yaml")
    assert result.returncode == 1 and f"{segment.name} {message}" in result.stderr
    assert segment.read_bytes() == damaged


def test_damage_while_running_is_counted_and_the_rest_arrives(start, receiver, tmp_path):
    daemon = start(sinks={"it": receiver.sink})
    flood(daemon, 1500)
    daemon.wait_for_metric("weir_sink_backlog_records", 1500)
    min(tmp_path.glob("weir-state/spool/it/*")).write_text("oops")
    receiver.start()
    daemon.wait_for(lambda: receiver.numbers()[-1:] == [1499])
    assert 0 < daemon.metric("weir_sink_lost_records_total") == 1500 - len(receiver.data)
    daemon.process.terminate()
    daemon.wait(status=1)
    assert len(list(tmp_path.glob("weir-state/spool/it/*.damaged"))) == 1
    start(sinks={"it": receiver.sink}).stop()


def test_the_spool_of_a_removed_sink_is_reported_and_left(start, segment):
    daemon = start()
    assert "spool/it holds records for a sink that is not in the configuration" in daemon.log()
    assert daemon.stop() == [] and segment.exists()


def test_a_sinks_name_cannot_leave_the_folder(start, receiver, tmp_path):
    daemon = start(sinks={"../../a b": receiver.sink}, limits=NO_WAIT)
    daemon.send(numbered([1]))
    daemon.stop()
    (path,) = tmp_path.glob("**/*.spool")
    assert path.parent.relative_to(tmp_path) == Path("weir-state/spool/%2E%2E%2F%2E%2E%2Fa%20b")


def test_a_state_folder_has_one_daemon(launch, weir, tmp_path):
    (tmp_path / "rules.yaml").write_text(ECHO_RULES)
    flags = ["--rules", "rules.yaml", "--tcp", 0, "--state", "here"]
    daemon = launch(*flags)
    second = weir("run", *flags)
    assert second.returncode == 1 and "another weir is using the state folder here" in second.stderr
    daemon.send(b"oops\n")
    daemon.stop()
    assert len(daemon.records("here/rejects.jsonl")) == 1


@pytest.mark.parametrize(("state", "message"), FULL_DISK)
def test_a_stop_with_a_full_disk_ends_and_reports_the_loss(start, receiver, state, message):
    daemon = start(sinks={"it": receiver.sink}, limits={"drain": "100ms"}, state=state)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (10_000, resource.RLIM_INFINITY))
    flood(daemon, 1200)
    daemon.wait_for_log(message)
    daemon.process.terminate()
    daemon.wait(status=1)
    assert ("did not write" if state == "none" else "before all was done: cannot write") in daemon.log()


def test_a_crash_does_not_lose_what_an_earlier_run_kept(start, receiver, segment):
    daemon = start(sinks={"it": receiver.sink})
    daemon.wait_for_metric("weir_sink_errors_total", 1)
    daemon.close()
    receiver.start()
    expect_all(start(sinks={"it": receiver.sink}), receiver, 3)

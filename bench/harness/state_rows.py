"""The rows on what saved state and reloads cost."""

import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection

from .context import CORES, Context, Failure, Figure, Run, speed
from .daemon import LOOPBACK, PATIENCE_SECONDS, Daemon, Server, on_core
from .workload import Workload, generated

# With `idle: never` only input moves the clock, so the records are those of a replay.
SOURCES: dict[str, dict[str, object]] = {"tcp": {"idle": "never"}, "http": {"idle": "never"}}
UNSYNCED_BYTES = 1 << 20


def _send(daemon: Daemon, server: Server, workload: Workload, start: int, size: int, events: int) -> None:
    """Returns once that part of the input is processed, and all but a little of it is synced."""
    with daemon.connect() as sender, workload.input.open("rb") as lines, on_core(CORES[0]):
        sender.sendfile(lines, start, size)
    server.wait_until("all is read", lambda: daemon.has_read(events), 0.005)
    server.wait_until("it is synced", lambda: daemon.metric("weir_store_unsynced") < UNSYNCED_BYTES, 0.005)


def throughput(name: str, context: Context) -> None:
    workload = generated(context, name)
    size = workload.input.stat().st_size

    def through_tcp(state: bool) -> Run:
        daemon = Daemon(context, workload.rules, SOURCES, state)
        with daemon.running() as server:
            start = time.perf_counter()
            _send(daemon, server, workload, 0, size, workload.events)
            run = Run(time.perf_counter() - start, server.cpu_seconds())
            server.finish()
        workload.check()
        return run

    def disk() -> Run:
        copy = context.folder / "disk.bin"
        run = context.run(["dd", f"if={workload.input}", f"of={copy}", "bs=4M", "conv=fdatasync"])
        copy.unlink()
        return run

    runs = context.race(
        {"none": partial(through_tcp, False), "state": partial(through_tcp, True), "disk": disk}
    )
    none, state, limit = (runs[kind].seconds for kind in ("none", "state", "disk"))
    context.report(
        f"state-{name}",
        speed("state: none", workload.events, none),
        speed("the disk", workload.events, limit, f"{size / limit / 1e6:,.0f} MB/s"),
        speed("with state", workload.events, state),
        Figure("with state / none", none / state, ""),
        Figure("of the slower of those", max(none, limit) / state, "", at_least=0.7),
    )


def _longest_wait(daemon: Daemon, is_over: Callable[[], bool], padding: int = 0) -> float:
    """In milliseconds, of one request after another. Each is answered once it is processed and synced."""
    body = b'{"probe":"%s"}\n' % (b"x" * padding)
    longest = 0.0
    deadline = time.monotonic() + PATIENCE_SECONDS
    with closing(HTTPConnection(LOOPBACK, daemon.ports["http"], timeout=PATIENCE_SECONDS)) as client:
        while True:
            start = time.perf_counter()
            client.request("POST", "/", body)
            with client.getresponse() as reply:
                if reply.status != 200 or not reply.read() or time.monotonic() > deadline:
                    raise Failure(f"a probe got {reply.status}, or the probes went on for too long")
            longest = max(longest, time.perf_counter() - start)
            if is_over():
                return 1000 * longest
            time.sleep(0.002)


def _reload(daemon: Daemon, workload: Workload) -> tuple[float, float]:
    """The longest wait of a request, and the engine's own figure for the pause, in milliseconds."""
    with workload.rules.open("a") as rules:
        rules.write("# Reloaded.\n")
    with ThreadPoolExecutor(1) as thread:
        report = thread.submit(daemon.reload)
        longest = _longest_wait(daemon, report.done)
    if "are in force\n" not in report.result():
        raise Failure(f"the rules did not take over with their state: {report.result()}")
    return longest, 1000 * daemon.metric("weir_reload_pause_seconds")


def stored(kind: str, context: Context) -> None:
    """Stores nearly all of a stream. The rest comes after a snapshot, a reload and a restart."""
    workload = generated(context, "stored", f"memory-{kind}", context.events * 104 // 30)
    size = workload.input.stat().st_size
    with workload.input.open("rb") as lines:
        lines.seek(size * 98 // 100)
        lines.readline()
        first = lines.tell()
        later = sum(1 for _ in lines)
    # The probes' own bytes then take the log past its bound.
    daemon = Daemon(context, workload.rules, SOURCES, True, limits={"log": int(first * 1.01) + (4 << 20)})
    with daemon.running(cores=len(CORES)) as server:
        _send(daemon, server, workload, 0, first, workload.events - later)
        if daemon.metric("weir_snapshots_total") != 1:
            raise Failure("a snapshot came too early")
        pause = _longest_wait(daemon, lambda: daemon.metric("weir_snapshots_total") > 1, 16 << 10)
        writing, disk = daemon.metric("weir_snapshot_seconds"), daemon.metric("weir_store_bytes")
        reload, _ = _reload(daemon, workload)
        server.finish()
    start = time.perf_counter()
    with daemon.running(cores=len(CORES), recovers=True) as server:
        restore = time.perf_counter() - start
        _send(daemon, server, workload, first, size - first, later)
        server.finish()
    workload.check()
    shutil.rmtree(daemon.state)
    context.report(
        f"restore-{kind}",
        Figure("stored", 0.99 * (workload.events - later) / 1e6, "million", f"{disk / 1e6:,.0f} MB on disk"),
        Figure("start to ready", restore, "s", at_most=5),
        Figure("wait at a snapshot", pause, "ms", f"written in {writing:.1f} s", at_most=50),
        Figure("wait at a reload", reload, "ms"),
    )


def reload(context: Context) -> None:
    workload = generated(context, "filter", events=context.events // 10)
    rules = workload.rules.read_text()
    daemon = Daemon(context, workload.rules, SOURCES, True)
    try:
        with daemon.running(cores=len(CORES)) as server:
            _send(daemon, server, workload, 0, workload.input.stat().st_size, workload.events)
            waits, pauses = zip(*(_reload(daemon, workload) for _ in range(5)), strict=True)
            server.finish()
    finally:
        workload.rules.write_text(rules)
    workload.check()
    context.report(
        "reload",
        Figure("longest wait", max(waits), "ms", at_most=100),
        Figure("the engine's pause", max(pauses), "ms"),
    )

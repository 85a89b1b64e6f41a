"""The rows that go through `weir run`."""

import json
import resource
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from .context import CORES, Context, Failure, Figure, Run, pinned
from .daemon import LOOPBACK, Daemon, Server, free_port, on_core
from .replay_rows import WIDTH_SECONDS, WIDTH_TARGET
from .workload import Workload, generated

# A batch process does not preempt the sender when a datagram wakes it.
BATCH_SCHEDULING = ("chrt", "--batch", "0")
BURST_DATAGRAMS = 128
CONNECTIONS = 1000
LATENCY_EVENTS_PER_SECOND = 100_000
LATENCY_EVENTS_PER_WRITE = 10
IDLE_SECONDS = 10


def _per_cpu_second(name: str, workload: Workload, run: Run) -> Figure:
    return Figure(name, workload.events / max(run.cpu_seconds, 0.01) / 1e6, "M events/CPU-second")


def _compare(row: str, workload: Workload, runs: dict[str, Run], target: float) -> None:
    base, ours = (_per_cpu_second(name, workload, run) for name, run in runs.items())
    ratio = Figure(f"{ours.name} / {base.name}", ours.value / base.value, "", at_least=target)
    workload.context.report(row, base, ours, ratio)


def _batches(workload: Workload, size: int) -> Iterator[list[bytes]]:
    with workload.input.open("rb") as lines:
        while batch := list(islice(lines, size)):
            yield batch


def _drain(daemon: Daemon, server: Server, workload: Workload) -> Run:
    server.wait_until("all is read", lambda: daemon.has_read(workload.events))
    run = server.finish()
    workload.check()
    return run


def _through_tcp(workload: Workload, connections: int = 1) -> Run:
    # With `idle: never` only input moves the clock, so the records are those of a replay.
    daemon = Daemon(workload.context, workload.rules, {"tcp": {"idle": "never"}})
    with daemon.running() as server, on_core(CORES[0]):
        with ExitStack() as stack:
            senders = [stack.enter_context(daemon.connect()) for _ in range(connections)]
            if connections == 1:
                senders[0].sendfile(stack.enter_context(workload.input.open("rb")))
            else:
                time.sleep(0.5)  # A connection holds the clock only once it has been accepted.
                # A turn of all connections spans a few seconds at most, so that none falls a minute behind.
                lines_each = max(1, min(8, workload.events // 100 // connections))
                for batch in _batches(workload, lines_each * connections):
                    for index, sender in enumerate(senders):
                        sender.sendall(b"".join(batch[index::connections]))
        return _drain(daemon, server, workload)


def tcp(name: str, context: Context) -> None:
    workload = generated(context, name)
    runs = context.race({"replay": workload.replay, "tcp": partial(_through_tcp, workload)})
    _compare(f"tcp-{name}", workload, runs, 0.8)


def connections(context: Context) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    for events in (context.events // 10, context.events):
        # Its records do not depend on the order of equal times, which several connections leave open.
        workload = generated(context, "absence", events=events)
        runs = context.race(
            {"floor": workload.floor, "tcp": partial(_through_tcp, workload, CONNECTIONS)}, WIDTH_SECONDS
        )
        # The floor never waits, and the clock is finer than the count of CPU time.
        runs["floor"] = replace(runs["floor"], cpu_seconds=runs["floor"].seconds)
        _compare(f"connections {events}", workload, runs, WIDTH_TARGET)


def _unread_udp_bytes(port: int) -> list[int]:
    """One number for each socket that is bound to the port."""
    sockets = (line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:])
    return [int(fields[4].partition(":")[2], 16) for fields in sockets if fields[1].endswith(f":{port:04X}")]


def _send_datagrams(workload: Workload, server: Server, port: int) -> None:
    """Takes turns with the receiver on its core: it always finds a full queue, and none is dropped."""
    server.wait_until("the port is open", lambda: _unread_udp_bytes(port))
    with socket.socket(type=socket.SOCK_DGRAM) as sender, on_core(CORES[-1]):
        sender.connect((LOOPBACK, port))
        for batch in _batches(workload, BURST_DATAGRAMS):
            for line in batch:
                sender.send(line)
            server.wait_until("the burst is read", lambda: not any(_unread_udp_bytes(port)), 0.0002)


def udp(context: Context) -> None:
    workload = generated(context, "filter", events=context.events // 3)

    def bare_loop() -> Run:
        port = free_port(socket.SOCK_DGRAM)
        with Server(
            context, pinned([*BATCH_SCHEDULING, context.tool("receive"), port, workload.events])
        ) as server:
            _send_datagrams(workload, server, port)
            return server.finish(terminate=False)

    def through_udp() -> Run:
        daemon = Daemon(context, workload.rules, {"udp": {}})
        with daemon.running(BATCH_SCHEDULING) as server:
            _send_datagrams(workload, server, daemon.ports["udp"])
            return _drain(daemon, server, workload)

    _compare("udp", workload, context.race({"recvmmsg": bare_loop, "udp": through_udp}, 20), 0.7)


def _delays(workload: Workload, rules: Path, state: bool) -> list[float]:
    """Seconds from the write of each event that fires until its record can be read from the sink."""
    writes = [b"".join(batch) for batch in _batches(workload, LATENCY_EVENTS_PER_WRITE)]
    interval = LATENCY_EVENTS_PER_WRITE / LATENCY_EVENTS_PER_SECOND
    sent: list[float] = []
    seen: list[tuple[float, bytes]] = []
    daemon = Daemon(workload.context, rules, {"tcp": {}}, state)
    # On the daemon's own core: with both cores and the disk busy, a virtual machine can use up its share
    # of the host, which then freezes all of it.
    with daemon.running() as server, on_core(CORES[-1]), workload.context.records.open("rb", 0) as sink:
        with daemon.connect() as sender:
            sender.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            start = time.perf_counter()
            while (now := time.perf_counter()) < start + len(writes) * interval + 0.2 or len(sent) < len(
                writes
            ):
                if len(sent) < len(writes) and now >= start + len(sent) * interval:
                    sender.sendall(writes[len(sent)])
                    sent.append(now)
                if text := sink.read(1 << 16):
                    seen.append((time.perf_counter(), text))
                if len(sent) == len(writes) or time.perf_counter() < start + len(sent) * interval:
                    time.sleep(interval / 2)
        _drain(daemon, server, workload)
        seen.append((time.perf_counter(), sink.read()))
    if sent[-1] - start > 1.01 * len(writes) * interval:
        raise Failure("the sender could not keep up the rate")
    delays = []
    unfinished = b""
    for moment, text in seen:
        *lines, unfinished = (unfinished + text).split(b"\n")
        delays += [
            moment - sent[json.loads(line)["data"]["id"] // LATENCY_EVENTS_PER_WRITE] for line in lines
        ]
    return sorted(delays)


def latency(context: Context, state: bool = False) -> None:
    workload = replace(generated(context, "filter", events=context.events // 3), with_time=False)
    rules = context.folder / "arrival-time.yaml"
    rules.write_text(workload.rules.read_text().removeprefix("time: ts\n"))
    delays = _delays(workload, rules, state)
    context.report(
        "state-latency" if state else "latency",
        Figure("median", 1000 * delays[len(delays) // 2], "ms"),
        Figure("99th percentile", 1000 * delays[len(delays) * 99 // 100], "ms", at_most=5 if state else 1),
    )


def idle(context: Context, state: bool = False) -> None:
    """A quiet connection after a few orders, whose waits keep the clock running."""
    workload = generated(context, "absence", events=context.events // 100)
    daemon = Daemon(context, workload.rules, {"tcp": {}, "udp": {}}, state)
    with daemon.running(cores=len(CORES)) as server, daemon.connect() as sender:
        sender.sendall(b"".join(next(_batches(workload, 100))))
        server.wait_until("all is read", lambda: daemon.has_read(100))
        before = server.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        share = (server.cpu_seconds() - before) / IDLE_SECONDS
        server.finish()
    context.report(
        "state-idle" if state else "idle",
        Figure(f"{len(CORES)} workers", 100 * share, "% of a core", at_most=1),
    )

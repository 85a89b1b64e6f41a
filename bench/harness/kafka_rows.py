"""The rows on one instance that reads from a real broker, and writes its records to it."""

import itertools
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .broker import Broker
from .context import CORES, Command, Context, Failure, Figure, Run, pinned, speed
from .daemon import Daemon, Server, on_core
from .workload import Workload, generated

KEYS = {"filter": "id", "enrich": "account", "threshold": "user", "sequence": "user", "absence": "order"}
PARTITIONS = 12
STEADY_EVENTS_PER_SECOND = 50_000
STEADY_SECONDS = 6
IDLE_SECONDS = 3


class Topics:
    """An input topic, and a new group with a topic for its records for each run."""

    def __init__(
        self, context: Context, broker: Broker, workload: Workload, key: str, partitions: int
    ) -> None:
        self._context, self._broker, self._workload, self._key = context, broker, workload, key
        self._partitions = partitions
        self._records = workload.expected.read_bytes().count(b"\n")
        self._runs = 0
        context.run(self._tool("create", "in", partitions))

    def _tool(self, verb: str, topic: str, *arguments: str | int | Path) -> Command:
        return [self._context.tool("kafka"), verb, self._broker.address(), topic, *arguments]

    def load(self, lines: Path, per_second: int = 0) -> None:
        with on_core(CORES[0]):
            self._context.run(self._tool("load", "in", self._key, lines, per_second))

    def load_end(self) -> None:
        """Takes the clock of every partition to where that of a replay ends."""
        with self._workload.input.open("rb") as lines:
            lines.seek(-4096, os.SEEK_END)
            last = json.loads(lines.readlines()[-1])
        path = self._context.folder / "end.jsonl"
        path.write_text(json.dumps({"ts": last["ts"]}) + "\n")
        self.load(path)

    def floor(self) -> Run:
        run = self._context.run(pinned(self._tool("parse", "in")))
        objects, seconds = self._context.records.read_text().split()
        if int(objects) != self._workload.events + self._partitions:
            raise Failure(f"the floor parsed {objects} objects")
        return Run(float(seconds), run.cpu_seconds)

    def new_group(self) -> Daemon:
        self._runs += 1
        self._context.run(self._tool("create", f"out-{self._runs}", self._partitions))
        source = {"type": "kafka", "topic": "in", "key": self._key, "idle": "never", "reorder": 0}
        return Daemon(
            self._context,
            self._workload.rules,
            {},
            kafka={"brokers": self._broker.address(), "group": f"group-{self._runs}"},
            sources={"in": source},
            sinks={"out": {"type": "kafka", "topic": f"out-{self._runs}"}},
        )

    def await_records(self, daemon: Daemon, server: Server) -> None:
        # Seldom, because with many rules a scrape takes much of the core that is being measured.
        server.wait_until(
            "all is committed", lambda: daemon.metric("weir_records_total") >= self._records, 0.1
        )

    def check(self) -> None:
        self._context.run(self._tool("print", f"out-{self._runs}"))
        self._workload.check()


@contextmanager
def _topics(context: Context, workload: Workload, key: str, partitions: int) -> Iterator[Topics]:
    broker = Broker(context.folder / "broker")
    with on_core(CORES[0]):
        broker.open()
    try:
        yield Topics(context, broker, workload, key, partitions)
    finally:
        broker.close()


def throughput(name: str, context: Context) -> None:
    workload = generated(context, name)
    with _topics(context, workload, KEYS[name], PARTITIONS) as topics:
        topics.load(workload.input)
        topics.load_end()

        def instance() -> Run:
            daemon = topics.new_group()
            with daemon.running() as server:
                start = time.perf_counter()
                with on_core(CORES[0]):
                    topics.await_records(daemon, server)
                run = Run(time.perf_counter() - start, server.cpu_seconds())
                server.finish()
            topics.check()
            return run

        runs = context.race({"floor": topics.floor, "weir": instance})
    floor, weir = runs["floor"], runs["weir"]
    context.report(
        f"kafka-{name}",
        speed("floor", workload.events, floor.seconds, f"{floor.cpu_seconds:.2f} s of CPU"),
        speed("one instance", workload.events, weir.seconds, f"{weir.cpu_seconds:.2f} s of CPU"),
        Figure("of the floor", floor.seconds / weir.seconds, "", at_least=0.6),
        # A slow broker would make any two consumers look alike.
        Figure("of the floor, by CPU", floor.cpu_seconds / weir.cpu_seconds, ""),
    )


def steady(context: Context) -> None:
    workload = generated(context, "threshold", events=STEADY_EVENTS_PER_SECOND * STEADY_SECONDS)
    with _topics(context, workload, "user", PARTITIONS) as topics:
        daemon = topics.new_group()
        with daemon.running() as server:
            server.wait_until("it has committed", lambda: daemon.metric("weir_kafka_commits_total"))
            cpu = server.cpu_seconds()
            time.sleep(IDLE_SECONDS)
            idle = (server.cpu_seconds() - cpu) / IDLE_SECONDS
            start, cpu = time.perf_counter(), server.cpu_seconds()
            topics.load(workload.input, STEADY_EVENTS_PER_SECOND)
            cores = (server.cpu_seconds() - cpu) / (time.perf_counter() - start)
            topics.load_end()
            topics.await_records(daemon, server)
            latency = daemon.metric("weir_latency_seconds_sum") / daemon.metric("weir_latency_seconds_count")
            checkpoints = daemon.metric("weir_kafka_checkpoint_bytes_total") / workload.input.stat().st_size
            memory = daemon.metric("process_resident_memory_bytes")
            server.finish()
        topics.check()
    context.report(
        "kafka-steady",
        Figure("CPU with no input", idle, "cores"),
        Figure("CPU", cores, "cores", f"at {STEADY_EVENTS_PER_SECOND:,} events/s"),
        Figure("read to commit, mean", 1000 * latency, "ms"),
        Figure("checkpoints / input", checkpoints, "", "in bytes"),
        Figure("resident", memory / 1e6, "MB"),
    )


def takeover(kind: str, context: Context) -> None:
    """One instance stores a partition's facts. The next needs them for the last 1% of the input."""
    workload = generated(context, "stored", f"memory-{kind}", context.events * 101 // 300 + 200)
    facts = workload.events - workload.events // 100
    stored, rest = context.folder / "stored.jsonl", context.folder / "rest.jsonl"
    with workload.input.open("rb") as lines, stored.open("wb") as first, rest.open("wb") as second:
        first.writelines(itertools.islice(lines, facts))
        second.writelines(lines)
    with _topics(context, workload, "key", 1) as topics:
        topics.load(stored)
        daemon = topics.new_group()
        with daemon.running() as server:
            server.wait_until("all is read", lambda: daemon.has_read(facts))
            server.finish()
        start = time.perf_counter()
        with daemon.running() as server:
            ready = time.perf_counter() - start
            restore, state = daemon.metric("weir_kafka_takeover_seconds"), daemon.metric("weir_state_bytes")
            topics.load(rest)
            topics.await_records(daemon, server)
            before = daemon.metric("weir_kafka_checkpoint_bytes_total")
            rules = workload.rules.read_text()
            workload.rules.write_text(rules + "# New rules bring a snapshot.\n")
            daemon.reload()
            workload.rules.write_text(rules)
            snapshot = daemon.metric("weir_kafka_checkpoint_bytes_total") - before
            writing = daemon.metric("weir_kafka_commit_seconds")
            server.finish()
        topics.check()
    context.report(
        f"takeover-{kind}",
        Figure("stored", facts / 1e6, "million", f"{state / 1e6:,.0f} MB in memory"),
        Figure("fetch and restore", restore, "s"),
        Figure("start to ready", ready, "s"),
        Figure("commit of a snapshot", writing, "s", f"{snapshot / 1e6:,.0f} MB"),
    )

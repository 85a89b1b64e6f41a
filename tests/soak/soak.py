"""Offers weir twice what its sink takes, and checks memory and every record: soak.py PROGRAM SECONDS."""

import json
import socket
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from running_daemon import PATIENCE_SECONDS, RunningDaemon

SINK_RECORDS_PER_SECOND = 2000
# Large records fill the buffers within seconds, at little cost in CPU.
PAD = "x" * 2000
ORDERS_PER_USER = 5
UNPAID_EVERY = 10
ORDERS_PER_BATCH = 50
OFFERED_ORDERS_PER_SECOND = 2 * SINK_RECORDS_PER_SECOND / (1 + 1 / UNPAID_EVERY)
MIB = 1 << 20
SPOOL_BYTES = 4 * MIB

# Event time moves a second with each order, so the windows are soon full. Keys keep changing.
RULES = """
time: ts
types:
  order: {where: kind == 'order'}
  payment: {where: kind == 'payment'}
rules:
  - name: counted
    when:
      - {match: order, as: o}
      - {aggregate: order, where: user == o.user, last: 1h, compute: {count: count()}, as: recent}
    then: [{emit: {order: o.id, count: recent.count, pad: o.pad}}]
  - name: unpaid
    when:
      - {match: order, as: o}
      - {not: payment, where: order == o.id, next: 30m}
    then: [{emit: {order: o.id}}]
"""


def objects_of(order):
    ts = 1_000_000_000 + order
    yield {"kind": "order", "ts": ts, "id": order, "user": order // ORDERS_PER_USER, "pad": PAD}
    if order % UNPAID_EVERY:
        yield {"kind": "payment", "ts": ts + 0.5, "order": order}


def expected_data(rule, index):
    if rule == "unpaid":
        return {"order": index * UNPAID_EVERY}
    return {"order": index, "count": index % ORDERS_PER_USER + 1, "pad": PAD}


class Soak:
    def __init__(self, daemon, seconds):
        self.daemon = daemon
        self.seconds = seconds
        self.started = time.monotonic()
        self.orders = 0
        self.objects = 0
        self.received = {"counted": 0, "unpaid": 0}
        self.wrong = 0

    def elapsed(self):
        return time.monotonic() - self.started

    def is_held_back(self):
        """Whether the sender is a second behind its schedule while the spool is in use."""
        behind = self.elapsed() - self.orders / OFFERED_ORDERS_PER_SECOND
        return behind > 1 and self.daemon.metric("weir_sink_spool_bytes") > SPOOL_BYTES / 2

    def send(self):
        with self.daemon.connect() as connection:

            def write(objects):
                connection.sendall("".join(json.dumps(item) + "\n" for item in objects).encode())
                self.objects += len(objects)

            while self.elapsed() < self.seconds:
                time.sleep(max(0, self.orders / OFFERED_ORDERS_PER_SECOND - self.elapsed()))
                write([item for n in range(ORDERS_PER_BATCH) for item in objects_of(self.orders + n)])
                self.orders += ORDERS_PER_BATCH
            write([{"kind": "payment", "ts": 1_000_000_000 + self.orders + 3600}])  # Ends every wait.

    def receive(self, listener):
        """Reads until weir closes the connection: slowly while the soak lasts, and then at once."""
        connection = listener.accept()[0]
        connection.settimeout(PATIENCE_SECONDS)
        with connection, connection.makefile("rb") as lines:
            for number, line in enumerate(lines):
                if number % 100 == 0 and self.elapsed() < self.seconds:
                    time.sleep(max(0, number / SINK_RECORDS_PER_SECOND - self.elapsed()))
                record = json.loads(line)
                self.wrong += record["data"] != expected_data(record["rule"], self.received[record["rule"]])
                self.received[record["rule"]] += 1

    def watch_memory(self):
        """Samples from when backpressure is reached."""
        samples = []
        while self.elapsed() < self.seconds:
            if samples or self.is_held_back():
                samples.append(self.daemon.metric("process_resident_memory_bytes") / MIB)
                if len(samples) == 1:
                    print(f"backpressure   reached after {self.elapsed():.0f} s", flush=True)
            time.sleep(0.5)
        return samples


def start_daemon(program, folder, sink_port):
    config = {
        "rules": ["rules.yaml"],
        "workers": 2,
        "metrics": {"listen": 0},
        "sources": {"tcp": {"type": "tcp", "listen": 0, "reorder": "0s", "idle": "never"}},
        "sinks": {"slow": {"type": "tcp", "address": f"127.0.0.1:{sink_port}"}},
        "limits": {"spool": SPOOL_BYTES},
    }
    (folder / "rules.yaml").write_text(RULES)
    (folder / "weir.yaml").write_text(json.dumps(config))
    return RunningDaemon(SimpleNamespace(path=program, folder=folder), ["weir.yaml"])


def check(name, figures, passed):
    print(f"{name:<15}{figures}{'' if passed else '  FAILED'}")
    return passed


def check_memory(samples):
    if len(samples) < 10:
        return check("memory", "too little time under backpressure to tell", False)
    # The allocator goes on filling its caches for a while after the queues are full.
    third = len(samples) // 3
    warming, middle, last = max(samples[:third]), max(samples[third:-third]), max(samples[-third:])
    figures = f"resident peaks in each third under backpressure: {warming:.1f}, {middle:.1f}, {last:.1f} MiB"
    return check("memory", figures, last <= 1.1 * middle)


def run(daemon, listener, seconds):
    daemon.wait_for_log(" ready ")
    soak = Soak(daemon, seconds)
    print(f"rates          {2 * SINK_RECORDS_PER_SECOND} records/s offered, {SINK_RECORDS_PER_SECOND} taken")
    with ThreadPoolExecutor() as threads:
        receiver, sender = threads.submit(soak.receive, listener), threads.submit(soak.send)
        memory = soak.watch_memory()
        sender.result()
        expected = {"counted": soak.orders, "unpaid": soak.orders // UNPAID_EVERY}
        deadline = time.monotonic() + PATIENCE_SECONDS / 2
        while soak.received != expected and time.monotonic() < deadline:
            time.sleep(0.1)
        counted, rejects = (int(daemon.metric(name)) for name in ("weir_objects_total", "weir_rejects_total"))
        daemon.stop()
        receiver.result()
    objects = f"{soak.objects:,} sent, {counted:,} counted, {rejects:,} rejected"
    records = (
        f"{sum(expected.values()):,} expected, {sum(soak.received.values()):,} arrived, {soak.wrong:,} wrong"
    )
    results = [
        check_memory(memory),
        check("objects", objects, counted == soak.objects and rejects == 0),
        check("records", records, soak.received == expected and soak.wrong == 0),
    ]
    return all(results)


def main():
    program, seconds = Path(sys.argv[1]).resolve(), int(sys.argv[2])
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 << 10)
        listener.settimeout(PATIENCE_SECONDS)
        with closing(start_daemon(program, Path(folder), listener.getsockname()[1])) as daemon:
            sys.exit(not run(daemon, listener, seconds))


if __name__ == "__main__":
    main()

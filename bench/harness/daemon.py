"""Runs `weir run` on loopback, with a file sink."""

import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .context import CORES, Command, Context, Failure, Run, pinned

LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 300


def free_port(kind: socket.SocketKind = socket.SOCK_STREAM) -> int:
    with socket.socket(type=kind) as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


@contextmanager
def on_core(core: int) -> Iterator[None]:
    """Keeps this process, which is the sender, on one core."""
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES)


class Server:
    """A program that runs beside the benchmark, at most until the end of a `with`."""

    def __init__(self, context: Context, command: Command) -> None:
        self._log = context.folder / "server.log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(context.words(command), stdout=log, stderr=log)
        self._start = time.perf_counter()

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def _ended(self) -> tuple[int, int] | None:
        # Leaves the process unreaped, so that its CPU time can still be read.
        result = os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return (result.si_code, result.si_status) if result else None

    def _failure(self, what: str) -> Failure:
        return Failure(f"{what}:\n{self._log.read_text()[-2000:]}")

    def wait_until(self, what: str, holds: Callable[[], object], pause: float = 0.05) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            hopeless = self._ended() or time.monotonic() > deadline
            if holds():
                return
            if hopeless:
                raise self._failure(f"gave up waiting until {what}")
            time.sleep(pause)

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        # With the children that have read snapshots.
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def finish(self, terminate: bool = True) -> Run:
        if terminate:
            self._process.terminate()
        self.wait_until("it stops", self._ended, 0.005)
        if self._ended() != (os.CLD_EXITED, 0):
            raise self._failure("it did not stop cleanly")
        return Run(time.perf_counter() - self._start, self.cpu_seconds())


class Daemon:
    def __init__(
        self,
        context: Context,
        rules: Path,
        sources: dict[str, dict[str, object]],
        /,
        state: bool = False,
        **more: object,
    ) -> None:
        self.ports = {
            kind: free_port(socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM) for kind in sources
        }
        self._context = context
        self._metrics = f"{LOOPBACK}:{free_port()}"
        self._configuration = context.folder / "daemon.yaml"
        self.state = context.folder / "state"
        settings = {
            "rules": [str(rules)],
            "state": str(self.state) if state else "none",
            "metrics": {"listen": self._metrics},
            "sources": {
                kind: {"type": kind, "listen": f"{LOOPBACK}:{self.ports[kind]}", **options}
                for kind, options in sources.items()
            },
            "sinks": {"records": {"type": "file", "path": str(context.records)}},
            **more,
        }
        self._configuration.write_text(json.dumps(settings, indent=1))

    @contextmanager
    def running(self, launcher: Command = (), cores: int = 1, recovers: bool = False) -> Iterator[Server]:
        """The daemon takes one worker for each core that it may use."""
        if not recovers:
            self._context.records.write_bytes(b"")
            shutil.rmtree(self.state, ignore_errors=True)
        command = pinned([*launcher, self._context.weir, "run", self._configuration], cores)
        with Server(self._context, command) as server:
            server.wait_until("the daemon is ready", lambda: self._ask("/-/ready") is not None, 0.01)
            yield server

    def _ask(self, path: str, body: bytes | None = None) -> str | None:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), opener.open(f"http://{self._metrics}{path}", body, timeout=60) as reply:
            return str(reply.read().decode())
        return None

    def metric(self, name: str) -> float:
        """The sum of its series."""
        lines = (self._ask("/metrics") or "").splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))

    def has_read(self, objects: int) -> bool:
        return self.metric("weir_objects_total") >= objects

    def reload(self) -> str:
        if (report := self._ask("/-/reload", b"")) is None:
            raise Failure("the reload failed")
        return report

    def connect(self) -> socket.socket:
        return socket.create_connection((LOOPBACK, self.ports["tcp"]), timeout=PATIENCE_SECONDS)

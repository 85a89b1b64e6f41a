"""A `weir run` process on loopback, and the means to feed and watch it."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import time
from http.client import HTTPConnection

PATIENCE_SECONDS = 60

# Every object with an `n` gives a record.
ECHO_RULES = """
types:
  thing: {where: n != null}
rules:
  - name: echo
    when: [{match: thing, as: t}]
    then: [{emit: {n: t.n, pad: t.pad}}]
"""


def lines(*objects):
    return b"".join(json.dumps(item).encode() + b"\n" for item in objects)


def numbered(numbers, **fields):
    return lines(*({"n": n, **fields} for n in numbers))


def read_json_lines(path):
    """The whole lines of a file that may be growing."""
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]] if path.exists() else []


def numbers_of(records):
    return [record["data"]["n"] for record in records]


class RunningDaemon:
    def __init__(self, weir, args, env=None, stdout=None, folder=None, **options):
        self.folder = folder or weir.folder
        self.sockets = []
        with open(self.folder / "stdout", "wb") as out, open(self.folder / "log", "wb") as log:
            self.process = subprocess.Popen(
                [weir.path, "run", *map(str, args)],
                cwd=self.folder,
                env={**os.environ, **(env or {})},
                stdout=stdout or out,
                stderr=log,
                **options,
            )

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def wait_for(self, condition, after_exit=False):
        """Polls until the condition gives something true, and returns that."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            alive = after_exit or self.process.poll() is None
            if result := condition():
                return result
            assert alive and time.monotonic() < deadline, f"waited in vain; the log:\n{self.log()}"
            time.sleep(0.01)

    def wait_for_log(self, text):
        self.wait_for(lambda: text in self.log())

    def address(self, source):
        found = re.search(rf"source '{source}' listens on \w+ \[?([^\s\]]+)\]?:(\d+)", self.log())
        return found[1], int(found[2])

    def connect(self, source="tcp", kind=socket.SOCK_STREAM, local=None):
        address = self.address(source)
        connection = socket.socket(socket.AF_INET6 if ":" in address[0] else socket.AF_INET, kind)
        self.sockets.append(connection)
        connection.settimeout(PATIENCE_SECONDS)
        if local:
            connection.bind((local, 0))
        connection.connect(address)
        if kind == socket.SOCK_STREAM:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def udp(self, source="udp", local=None):
        return self.connect(source, socket.SOCK_DGRAM, local)

    def send(self, data, source="tcp"):
        with self.connect(source) as connection:
            connection.sendall(data)

    def monitor_address(self):
        return "127.0.0.1", int(re.search(r"metrics are at http://127.0.0.1:(\d+)", self.log())[1])

    def request(self, path, method="GET", headers=None):
        connection = HTTPConnection(*self.monitor_address(), timeout=PATIENCE_SECONDS)
        try:
            connection.request(method, path, headers=headers or {})
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def reload(self, rules=None, status=200):
        """Writes the rules, if any are given, has them reloaded, and gives the report."""
        if rules is not None:
            (self.folder / "rules.yaml").write_text(rules)
        answer = self.request("/-/reload", "POST")
        assert answer[0] == status, answer[1]
        return answer[1]

    def post(self, body, key=None, source="http"):
        """Sends one request on a connection of its own, again after a 429, and gives the reply."""
        while True:
            with contextlib.closing(
                HTTPConnection(*self.address(source), timeout=PATIENCE_SECONDS)
            ) as client:
                client.request("POST", "/", body, {} if key is None else {"Idempotency-Key": str(key)})
                response = client.getresponse()
                if response.status != 429:
                    assert response.status == 200, self.log()
                    return json.load(response)
            time.sleep(0.05)

    def metrics(self):
        samples = (
            line.rsplit(" ", 1) for line in self.request("/metrics")[1].split("\n")[:-1] if line[0] != "#"
        )
        return {series: float(value) for series, value in samples}

    def metric(self, name, **labels):
        """The sum of the series that have these labels; there must be one."""
        values = [
            value
            for series, value in self.metrics().items()
            if series.split("{")[0] == name
            and all(f'{key}="{text}"' in series for key, text in labels.items())
        ]
        assert values, f"there is no {name} with {labels}"
        return sum(values)

    def wait_for_metric(self, name, least, **labels):
        self.wait_for(lambda: self.metric(name, **labels) >= least)

    def wait_until_idle(self):
        """A thread that spins never lets this pass."""

        def is_idle():
            before = self.metric("process_cpu_seconds_total")
            time.sleep(0.5)
            return self.metric("process_cpu_seconds_total") - before < 0.05

        self.wait_for(is_idle)

    def records(self, file="stdout"):
        return read_json_lines(self.folder / file)

    def wait_for_records(self, count, file="stdout"):
        self.wait_for(lambda: len(self.records(file)) >= count)
        return self.records(file)

    def rejects(self):
        return self.records("weir-state/rejects.jsonl")

    def freeze(self):
        """Stops the process until SIGCONT, so that input piles up in the kernel."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def wait(self, status=0):
        assert self.process.wait(PATIENCE_SECONDS) == status, self.log()
        return self.records()

    def stop(self):
        """Sends SIGTERM, expects a clean exit, and gives the records of stdout."""
        self.process.terminate()
        self.process.send_signal(signal.SIGCONT)
        return self.wait()

    def close(self):
        self.process.kill()
        self.process.wait()
        for connection in self.sockets:
            connection.close()
        assert "Sanitizer" not in self.log() and "runtime error" not in self.log(), self.log()

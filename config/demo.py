"""Runs the example beside this file: sends it events, shows the records and some metrics, and stops it."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
from datetime import UTC, datetime
from http.client import HTTPConnection
from pathlib import Path

LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 30
LOGINS: list[dict[str, object]] = [
    {"kind": "login", "user": "ann", "ip": "192.0.2.7", "ok": False},
    {"kind": "login", "user": "ann", "ip": "192.0.2.7", "ok": False},
    {"kind": "login", "user": "bob", "ip": "192.0.2.9", "ok": True},
    {"kind": "login", "user": "ann", "ip": "192.0.2.7", "ok": False},
    {"kind": "login", "user": "ann", "ip": "192.0.2.7", "ok": True},
]
SHOP: list[dict[str, object]] = [
    {"kind": "account", "user": "ann", "limit": 500},
    {"kind": "order", "id": 1, "user": "ann", "amount": 900},
    {"kind": "payment", "order": 1},
    {"kind": "order", "id": 2, "user": "ann", "amount": 40},
]
RECORDS = 3


def heading(text: str) -> None:
    print(f"\n== {text}")


def read_ports(daemon: subprocess.Popen[str]) -> dict[str, int]:
    """Shows the log until the daemon is ready, and gives the ports that it names."""
    assert daemon.stderr
    ports = {}
    for line in daemon.stderr:
        print(line, end="")
        if found := re.search(r"(tcp|udp|http)\W+[\d.]+:(\d+)", line):
            ports[found[1]] = int(found[2])
        if " ready " in line:
            return ports
    sys.exit("weir did not start")


def send(kind: socket.SocketKind, port: int, events: list[dict[str, object]]) -> None:
    with socket.socket(socket.AF_INET, kind) as connection:
        connection.connect((LOOPBACK, port))
        for event in events:
            line = json.dumps({"ts": datetime.now(UTC).isoformat(timespec="milliseconds"), **event})
            print(line)
            connection.sendall(line.encode() + b"\n")


def show_metrics(port: int) -> None:
    connection = HTTPConnection(LOOPBACK, port)
    connection.request("GET", "/metrics")
    for line in connection.getresponse().read().decode().splitlines():
        if line.startswith(("weir_objects_total", "weir_firings_total", "weir_records_total")):
            print(line)


def demonstrate(daemon: subprocess.Popen[str]) -> None:
    assert daemon.stdout
    ports = read_ports(daemon)
    heading("Logins, over TCP")
    send(socket.SOCK_STREAM, ports["tcp"], LOGINS)
    heading("An account, orders and a payment, over UDP")
    send(socket.SOCK_DGRAM, ports["udp"], SHOP)
    heading("Records (the last comes from silence: order 2 is never paid)")
    for _ in range(RECORDS):
        print(daemon.stdout.readline().strip() or sys.exit("a record did not come"), flush=True)
    heading("Metrics")
    show_metrics(ports["http"])


def main() -> None:
    config = os.path.relpath(Path(__file__).with_name("weir.yaml"))
    any_port = dict.fromkeys(("WEIR_TCP", "WEIR_UDP", "WEIR_METRICS"), f"{LOOPBACK}:0")
    heading(f"weir run {config}")
    with subprocess.Popen(
        [sys.argv[1], "run", config],
        env=os.environ | any_port,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as daemon:
        watchdog = threading.Timer(PATIENCE_SECONDS, daemon.kill)
        watchdog.start()
        try:
            demonstrate(daemon)
            heading("SIGTERM")
        finally:
            daemon.terminate()
            print(*daemon.communicate(), sep="", end="")
            watchdog.cancel()
    sys.exit(daemon.returncode)


if __name__ == "__main__":
    main()

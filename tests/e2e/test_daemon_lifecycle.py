"""Starting, watching and stopping the daemon."""

import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest
from running_daemon import ECHO_RULES, numbered, numbers_of

ROOT = Path(__file__).resolve().parents[2]


def test_flags_stand_in_for_a_configuration(launch, tmp_path):
    (tmp_path / "rules.yaml").write_text(ECHO_RULES)
    daemon = launch(
        "--rules", "rules.yaml", "--tcp", "localhost:0", "--udp", 0, "--metrics", 0, "--workers", 3
    )
    daemon.send(numbered([1]))
    daemon.udp().send(numbered([2]))
    assert sum(series.startswith("weir_worker_busy") for series in daemon.metrics()) == 3
    assert sorted(numbers_of(daemon.stop())) == [1, 2]
    assert not (tmp_path / "weir-state").exists()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("", "needs a configuration file"),
        ("--rules rules.yaml", "needs a configuration file"),
        ("--rules rules.yaml --tcp 127.0.0.1", "--tcp takes an address such as"),
        ("--rules rules.yaml --udp 192.0.2.1:0", "'allow' list"),
        ("--rules rules.yaml --tcp 0 --workers 0", "--workers"),
        ("--rules missing.yaml --tcp 0", "missing.yaml"),
        ("weir.yaml --tcp 0", "excludes"),
        ("missing.yaml", "missing.yaml"),
    ],
)
def test_wrong_usage(weir, args, message):
    (weir.folder / "rules.yaml").write_text(ECHO_RULES)
    result = weir("run", *args.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("workers", [1, 2, 7])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_stopping_reads_what_the_kernel_holds(start, workers, number):
    daemon = start(workers=workers)
    accepted = daemon.connect()
    daemon.wait_for_metric("weir_tcp_connections", 1)
    daemon.freeze()
    accepted.sendall(numbered(range(2000)) + b'{"n":2000}')
    peer = daemon.udp()
    for n in range(2001, 2300, 2):
        daemon.connect().sendall(numbered([n]))
        peer.send(numbered([n + 1]))
    daemon.process.send_signal(number)
    daemon.process.send_signal(signal.SIGCONT)
    assert sorted(numbers_of(daemon.wait())) == list(range(2301))


@pytest.mark.parametrize("source", ["tcp", "udp"])
def test_a_sender_that_never_pauses_cannot_keep_weir_running(start, source):
    daemon = start()
    connection = daemon.connect() if source == "tcp" else daemon.udp()
    data = b'{"other":"%s"}\n' % (b"x" * 1000) * 50

    def flood():
        with suppress(OSError):
            while daemon.process.poll() is None:
                connection.sendall(data)

    sender = threading.Thread(target=flood)
    sender.start()
    daemon.wait_for_metric("weir_objects_total", 100)
    assert daemon.stop() == []
    sender.join()


def test_the_log_can_be_json(start, launch, weir):
    daemon = start(log_format="json", sources={'a"\n': {"type": "tcp", "listen": 0}})
    daemon.stop()
    entries = [json.loads(line) for line in daemon.log().splitlines()]
    assert all(entry.keys() == {"time", "level", "message"} for entry in entries)
    assert any(entry["message"].startswith("source 'a\"\n' listens") for entry in entries)
    result = weir("run", "gone.yaml", "--log-format", "json")
    assert (result.returncode, json.loads(result.stderr.splitlines()[0])["level"]) == (2, "error")
    daemon = launch("weir.yaml", "--log-format", "text")
    assert not daemon.log().startswith("{")


def test_metrics_count_what_happened(start):
    daemon = start(ECHO_RULES.replace("t.pad", "1 / t.n"))
    data = numbered([0, 1, 2]) + b"oops\n{}\n"
    daemon.send(data)
    daemon.udp().send(numbered([3]))
    expected = {
        'weir_objects_total{source="tcp"}': 5,
        'weir_objects_total{source="udp"}': 1,
        'weir_received_bytes_total{source="tcp"}': len(data),
        'weir_untyped_objects_total{source="tcp"}': 1,
        'weir_rejects_total{source="tcp",reason="invalid_json"}': 1,
        'weir_rejects_total{source="udp",reason="invalid_json"}': 0,
        'weir_firings_total{rule="echo"}': 4,
        'weir_rule_errors_total{rule="echo"}': 1,
        'weir_records_total{sink="stdout"}': 4,
        'weir_sink_backlog_records{sink="stdout"}': 0,
        'weir_latency_seconds_bucket{le="10"}': 4,
        "weir_latency_seconds_count": 4,
    }
    daemon.wait_for(lambda: expected.items() <= daemon.metrics().items())
    for name in ["weir_latency_seconds_sum", "process_cpu_seconds_total", "process_resident_memory_bytes"]:
        assert daemon.metric(name) > 0


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on PATH; ./dev test provides it")
def test_promtool_accepts_the_metrics(start):
    daemon = start(sinks={'odd "name"\\\n': {"type": "stdout"}})
    daemon.send(numbered([1]) + b"oops")
    daemon.wait_for_records(1)
    text = daemon.request("/metrics")[1]
    result = subprocess.run(["promtool", "check", "metrics"], input=text, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    assert r'weir_records_total{sink="odd \"name\"\\\n"}' in text


def test_the_manual_lists_exactly_the_metrics(start):
    daemon = start(sources={kind: {"type": kind, "listen": 0} for kind in ["tcp", "udp", "http"]})
    served = set(re.findall(r"^# TYPE (\w+)", daemon.request("/metrics")[1], re.MULTILINE))
    assert served == set(re.findall(r"`((?:weir|process)_\w+)", (ROOT / "docs/daemon.md").read_text()))


def test_monitoring_paths_on_one_connection(start):
    daemon = start()
    daemon.sockets.append(
        socket.create_connection(daemon.monitor_address())
    )  # It stalls, and holds up nobody.
    connection = HTTPConnection(*daemon.monitor_address())
    for method, path, status in [
        ("GET", "/-/healthy", 200),
        ("HEAD", "/metrics", 200),
        ("GET", "/-/ready?from=probe", 200),
        ("POST", "/metrics", 405),
        ("POST", "/-/reload", 200),
        ("GET", "/-/reload", 405),
        ("GET", "/", 404),
    ]:
        connection.request(method, path)
        response = connection.getresponse()
        assert (response.status, bool(response.read()), response.will_close) == (
            status,
            method != "HEAD",
            False,
        )
    connection.close()


@pytest.mark.parametrize(
    ("request_bytes", "status"),
    [
        (b'{"n":1}\n\r\n\r\n', b"400"),
        (b"GET / HTTP/1.1\r\nX: " + b"x" * 9000 + b"\r\n\r\n", b"431"),
        (b"POST / HTTP/1.1\r\nContent-Length: 99999999\r\n\r\n", b"413"),
    ],
    ids=["not HTTP", "header", "body"],
)
def test_a_bad_request_is_refused(start, request_bytes, status):
    daemon = start()
    with socket.create_connection(daemon.monitor_address()) as connection:
        connection.sendall(request_bytes)
        assert connection.recv(100).split()[1] == status
    assert daemon.request("/-/healthy")[0] == 200


def test_the_demo(weir):
    demo = [sys.executable, ROOT / "config/demo.py", weir.path]
    result = subprocess.run(demo, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr
    assert sorted(re.findall(r'^{"rule":"([^"]+)', result.stdout, re.MULTILINE)) == [
        "break-in",
        "over-limit",
        "unpaid",
    ]
    assert 'weir_objects_total{source="shop"} 4' in result.stdout
    assert weir("test", ROOT / "config/rules.yaml").returncode == 0


def test_the_readme_gives_a_first_record(launch, tmp_path):
    readme = (ROOT / "README.md").read_text()
    (tmp_path / "first.yaml").write_text(re.search(r"```yaml\n(.*?)```", readme, re.DOTALL)[1])
    daemon = launch(*re.search(r"weir run (--rules first.yaml.*)", readme)[1].replace("5140", "0").split())
    sending = re.search(r"```bash\n([^`]*/dev/tcp/[^`]*)```", readme)[1]
    subprocess.run(["bash", "-c", sending.replace("5140", str(daemon.address("tcp")[1]))], check=True)
    [record] = daemon.wait_for_records(1)
    shown = json.loads(re.search(r"```json\n(.*?)```", readme, re.DOTALL)[1])
    assert record | {"time": shown["time"], "id": shown["id"]} == shown

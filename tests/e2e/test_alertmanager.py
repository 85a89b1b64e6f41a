"""Alerts in a real Alertmanager, and the requests behind them."""

import contextlib
import json
import re
import shutil
import subprocess
import time
from http.client import HTTPConnection

import pytest
from receivers import HttpReceiver, seconds_left
from running_daemon import PATIENCE_SECONDS, lines

RULES = """
time: ts
types:
  disk: {where: used != null, key: host}
  login: {where: user != null}
rules:
  - name: disk full
    labels: {severity: high, "on-call team": ops, 1st: true, alertname: mine}
    fire: each_update
    when: [{match: disk, where: used > 90, as: d}]
    then: [{emit: {host: d.host, used: d.used, zone: d.zone}, message: "${d.host} is full"}]
    clear: [{emit: {host: d.host}}]
  - name: login
    when: [{match: login, as: l}]
    then: [{emit: {user: l.user}}]
"""
AT_ONCE = {"reorder": 0}


def send(daemon, *objects):
    daemon.send(lines(*({"ts": time.time(), **item} for item in objects)))


@pytest.fixture
def receiver():
    with contextlib.closing(HttpReceiver("alertmanager")) as receiver:
        yield receiver


@pytest.fixture
def alertmanager(tmp_path, receiver):
    """Its port. It notifies `receiver`."""
    program = shutil.which("prometheus-alertmanager")
    if not program:
        pytest.skip("prometheus-alertmanager is not on PATH; ./dev test provides it")
    config = {
        "route": {"receiver": "hook", "group_by": ["..."], "group_wait": "0s", "group_interval": "100ms"},
        "receivers": [{"name": "hook", "webhook_configs": [{"url": receiver.url, "send_resolved": True}]}],
    }
    (tmp_path / "alertmanager.yml").write_text(json.dumps(config))
    receiver.start()
    flags = "--config.file=alertmanager.yml --storage.path=alerts --cluster.listen-address="
    log = tmp_path / "alertmanager.log"
    with open(log, "wb") as out:
        command = [program, *flags.split(), "--web.listen-address=127.0.0.1:0"]
        process = subprocess.Popen(command, cwd=tmp_path, stderr=out)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := re.search(r"address=127.0.0.1:([1-9]\d*)\s", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.01)
        yield int(found[1])
    finally:
        process.kill()
        process.wait()


def active_alerts(port):
    with contextlib.closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)) as connection:
        connection.request("GET", "/api/v2/alerts")
        return json.load(connection.getresponse())


def test_an_alert_fires_and_is_resolved(start, alertmanager, receiver):
    sink = {"type": "alertmanager", "url": f"http://127.0.0.1:{alertmanager}", "labels": ["host"]}
    daemon = start(RULES, tcp=AT_ONCE, sinks={"pager": sink})

    def notified():
        return {(item["commonLabels"]["host"], item["status"]) for item in receiver.items}

    send(daemon, {"host": "a", "used": 95}, {"host": "b", "used": 99})
    daemon.wait_for(lambda: notified() == {("a", "firing"), ("b", "firing")})
    send(daemon, {"host": "b", "used": 10})
    daemon.wait_for(lambda: ("b", "resolved") in notified())
    (alert,) = active_alerts(alertmanager)
    assert re.fullmatch("[0-9a-f]{16}", alert["labels"].pop("weir_id"))
    assert alert["labels"] == {
        "alertname": "disk full",
        "severity": "high",
        "on_call_team": "ops",
        "_1st": "true",
        "alertname_": "mine",
        "host": "a",
    }
    assert alert["annotations"] == {"summary": "a is full", "host": "a", "used": "95"}

    send(daemon, {"host": "b", "used": 91}, {"host": "a", "used": 1}, {"host": "b", "used": 92})
    daemon.wait_for(lambda: [alert["annotations"]["used"] for alert in active_alerts(alertmanager)] == ["92"])
    assert daemon.metric("weir_sink_errors_total") == daemon.metric("weir_sink_refused_records_total") == 0


def test_an_event_alert_ends_by_itself_and_a_state_alert_does_not(start, alertmanager):
    sink = {"type": "alertmanager", "url": f"http://127.0.0.1:{alertmanager}/", "resend": "500ms"}
    daemon = start(RULES, tcp=AT_ONCE, sinks={"pager": {**sink, "lifetime": "3s"}})

    def names():
        return sorted(alert["labels"]["alertname"] for alert in active_alerts(alertmanager))

    send(daemon, {"host": "a", "used": 95}, {"user": "ann"}, {"user": "ann"})
    daemon.wait_for(lambda: names() == ["disk full", "login", "login"])
    daemon.wait_for(lambda: names() == ["disk full"])  # By now, it would have ended if not sent again.


def test_when_a_label_changes_the_old_alert_is_resolved(start, receiver):
    receiver.start()
    daemon = start(RULES, tcp=AT_ONCE, sinks={"pager": {**receiver.sink, "labels": "zone"}})
    send(daemon, *({"host": "a", "used": 95, "zone": zone} for zone in "xxy"), {"host": "a", "used": 0})
    daemon.stop()
    sent = [(alert["labels"]["zone"], seconds_left(alert) > 0) for alert in receiver.items]
    assert sent == [("x", True), ("x", True), ("x", False), ("y", True), ("y", False)]
    assert {request.path for request in receiver.requests} == {"/api/v2/alerts"}


@pytest.mark.parametrize("end", ["stop", "close"])
def test_an_alert_is_kept_firing_and_resolved_after_a_restart(start, receiver, end):
    settings = {"tcp": AT_ONCE, "sinks": {"pager": {**receiver.sink, "resend": "100ms"}}}
    receiver.start()
    daemon = start(RULES, **settings)
    send(daemon, {"host": "a", "used": 95})
    daemon.wait_for(lambda: receiver.items)
    getattr(daemon, end)()
    before = len(receiver.items)
    daemon = start(RULES, **settings)
    daemon.wait_for(lambda: len(receiver.items) > before + 3)
    send(daemon, {"host": "a", "used": 0})
    daemon.stop()
    assert len({json.dumps(alert["labels"]) for alert in receiver.items}) == 1
    assert seconds_left(receiver.items[-1]) <= 0


def test_an_end_that_waited_over_a_restart_resolves_its_alert(start, receiver):
    settings = {"tcp": AT_ONCE, "sinks": {"pager": receiver.sink}, "limits": {"drain": 0}}
    receiver.answer = lambda _: (503, {}, b"") if receiver.items else None
    receiver.start()
    daemon = start(RULES, **settings)
    send(daemon, {"host": "a", "used": 95}, {"host": "a", "used": 0})
    daemon.wait_for_metric("weir_sink_errors_total", 1)
    daemon.stop()
    receiver.answer = lambda _: None
    start(RULES, **settings).wait_for(lambda: len(receiver.items) == 2)
    fired, resolved = receiver.items
    assert fired["labels"] == resolved["labels"] and seconds_left(resolved) <= 0


@pytest.mark.parametrize(
    ("old", "new", "resolves"),
    [("disk full", "renamed", True), ("used > 90", "used > 99", True), ("high", "low", False)],
)
@pytest.mark.parametrize("restarts", [False, True])
def test_an_alert_is_resolved_when_its_rule_goes_or_starts_afresh(
    start, receiver, old, new, resolves, restarts
):
    settings = {"tcp": AT_ONCE, "sinks": {"pager": receiver.sink}}
    receiver.start()
    daemon = start(RULES, **settings)
    send(daemon, {"host": "a", "used": 95})
    daemon.wait_for(lambda: receiver.items)
    if restarts:
        daemon.close()
        daemon = start(RULES.replace(old, new), **settings)
    else:
        daemon.reload(RULES.replace(old, new))
    daemon.stop()
    last = [alert for alert in receiver.items if alert["labels"] == receiver.items[0]["labels"]][-1]
    assert (seconds_left(last) <= 0) == resolves


def test_an_alert_whose_end_is_refused_is_not_kept_firing(start, receiver):
    receiver.answer = lambda _: (400, {}, b"") if receiver.items else None
    receiver.start()
    daemon = start(RULES, tcp=AT_ONCE, sinks={"pager": {**receiver.sink, "resend": "1s"}})
    send(daemon, {"host": "a", "used": 95}, {"host": "a", "used": 0})
    daemon.wait_for_metric("weir_sink_refused_records_total", 1)
    posts = len(receiver.requests)
    time.sleep(1.5)
    assert len(receiver.requests) == posts

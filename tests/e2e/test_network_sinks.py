"""What is particular to the tcp and http sinks."""

import contextlib
import json
import socket
import ssl
import subprocess
import threading
import time

import pytest
from receivers import HttpReceiver, TcpReceiver
from running_daemon import lines, numbered


@pytest.fixture
def hook():
    with contextlib.closing(HttpReceiver()) as receiver:
        receiver.start()
        yield receiver


@pytest.fixture
def tcp():
    with contextlib.closing(TcpReceiver()) as receiver:
        yield receiver


def webhook(receiver, **settings):
    return {"it": {"type": "http", "url": receiver.url, **settings}}


def test_a_line_cut_by_a_broken_connection_is_sent_again_whole(start, tcp):
    tcp.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    tcp.socket.listen()
    daemon = start(sinks={"it": tcp.sink})
    pad = "x" * 3_000_000
    daemon.send(numbered(range(8), pad=pad))
    with tcp.socket.accept()[0] as connection:
        assert connection.recv(1) == b"{"
        daemon.wait_until_idle()
        sent = int(daemon.metric("weir_records_total"))
    tcp.start()
    daemon.wait_for(lambda: tcp.numbers()[-1:] == [7])
    assert tcp.data == [{"n": n, "pad": pad} for n in range(sent, 8)]


def test_a_receiver_that_restarts_between_records_misses_none(start, tcp):
    tcp.socket.listen()
    daemon = start(sinks={"it": tcp.sink})
    for n in range(3):
        daemon.send(numbered([n]))
        with tcp.socket.accept()[0] as connection, connection.makefile("rb") as stream:
            assert json.loads(stream.readline())["data"]["n"] == n


@pytest.mark.parametrize(
    ("settings", "content_type", "first"),
    [
        ({}, "application/json", b"{"),
        ({"batch": 4}, "application/json", b"["),
        ({"batch": 4, "format": "lines"}, "application/x-ndjson", b"{"),
        ({"headers": {"content-type": "text/plain"}}, "text/plain", b"{"),
    ],
)
def test_the_shape_of_requests(start, hook, settings, content_type, first):
    gate = threading.Event()
    hook.answer = lambda _: None if gate.wait(60) else (500, {}, b"")
    daemon = start(sinks=webhook(hook, **settings))
    for n in range(9):
        daemon.send(numbered([n]))
        daemon.wait_for_metric("weir_sink_backlog_records", n + 1)
    gate.set()
    daemon.wait_for_metric("weir_records_total", 9)
    assert hook.numbers() == list(range(9))
    assert len(hook.requests) == (3 if "batch" in settings else 9)
    for request in hook.requests:
        assert (request.headers.get_all("Content-Type"), request.body[:1]) == ([content_type], first)


@pytest.mark.parametrize("status", [302, 401, 403, 404, 408, 410, 429, 500, 503])
def test_a_passing_failure_is_tried_again_at_the_same_url(start, hook, status):
    hook.answer = lambda _: (status, {"Location": "/elsewhere"}, b"") if len(hook.requests) < 3 else None
    daemon = start(sinks=webhook(hook, url=hook.url + "/hook"))
    daemon.send(numbered([1]))
    daemon.wait_for_metric("weir_records_total", 1)
    assert [request.path for request in hook.requests] == ["/hook"] * 3
    assert daemon.metric("weir_sink_errors_total") == 2


def test_retry_after_is_respected(start, hook):
    times = []

    def answer(_):
        times.append(time.monotonic())
        return (429, {"Retry-After": 1}, b"") if len(times) == 1 else None

    hook.answer = answer
    daemon = start(sinks=webhook(hook))
    daemon.send(numbered([1]))
    daemon.stop()
    assert times[1] - times[0] >= 1


def test_a_request_that_times_out_is_tried_again(start, hook):
    gate = threading.Event()
    hook.answer = lambda _: (500, {}, b"") if len(hook.requests) == 1 and gate.wait(60) else None
    daemon = start(sinks=webhook(hook, timeout="300ms"))
    daemon.send(numbered([1]))
    daemon.wait_for_metric("weir_records_total", 1)
    gate.set()
    assert "Timeout" in daemon.log()


@pytest.mark.parametrize("kind", ["http", "alertmanager"])
def test_a_refused_record_goes_to_the_rejects_and_takes_no_other(start, kind):
    bad = {0, 41, 42, 199}
    with contextlib.closing(HttpReceiver(kind)) as receiver:
        receiver.answer = lambda request: (400, {}, b"no poison") if b"poison" in request.body else None
        receiver.start()
        daemon = start(sinks={"it": receiver.sink})
        daemon.send(lines(*({"n": n, "pad": "poison" if n in bad else ""} for n in range(200))))
        daemon.wait_for_metric("weir_sink_refused_records_total", 4)
        assert daemon.metric("weir_records_total") == 196
        daemon.stop()
    assert receiver.numbers() == [n for n in range(200) if n not in bad]
    assert [json.loads(reject["text"])["data"]["n"] for reject in daemon.rejects()] == sorted(bad)
    expected = {"sink": "it", "reason": "refused", "cause": "HTTP status 400", "reply": "no poison"}
    assert expected.items() < daemon.rejects()[0].items()
    assert "poison" not in daemon.log()


@pytest.mark.parametrize(("escape", "shown"), [("none", "<!channel>&"), ("slack", "&lt;!channel&gt;&amp;")])
def test_in_a_template_event_text_stays_text(start, hook, escape, shown):
    body = {
        "text": '<b> "{{rule}}": {{ data.pad }}{{data.absent}} #{{data.n}}',
        "more": [
            "{{data.n}}",
            "{{data.pad}}",
            "{{message}}",
            {"all": "{{data}}", "fixed": [1.5, True, None]},
        ],
    }
    daemon = start(sinks=webhook(hook, body=body, escape=escape))
    tricks = '","x":"\\\n{{id}}'
    daemon.send(numbered([7], pad="<!channel>&" + tricks))
    daemon.stop()
    pad = shown + tricks
    assert hook.items == [
        {
            "text": f'<b> "echo": {pad} #7',
            "more": [7, pad, None, {"all": {"n": 7, "pad": pad}, "fixed": [1.5, True, None]}],
        }
    ]


def test_secrets_reach_the_receiver_and_nothing_else(start):
    with contextlib.closing(HttpReceiver()) as hook:
        url = hook.url.replace("//", "//ann:${SECRET}@") + "/${SECRET}?key=${SECRET}"
        sinks = webhook(hook, url=url, headers={"X-Key": "${SECRET}\n"})
        daemon = start(sinks=sinks, process={"env": {"SECRET": "hunter2"}})
        hook.answer = lambda request: (500 if len(hook.requests) == 1 else 400, {}, request.path.encode())
        daemon.send(numbered([1]))
        daemon.wait_for_metric("weir_sink_errors_total", 1)
        hook.start()
        daemon.wait_for_metric("weir_sink_refused_records_total", 1)
    request = hook.requests[0]
    assert (request.path, request.headers["X-Key"]) == ("/hunter2?key=hunter2", "hunter2")
    assert request.headers["Authorization"] == "Basic YW5uOmh1bnRlcjI="
    assert "hunter2" not in daemon.log() + daemon.request("/metrics")[1]


def test_only_the_setting_chooses_a_proxy(start, hook):
    sinks = {"direct": webhook(hook)["it"], **webhook(hook, url=hook.url + "/proxied", proxy=hook.url)}
    daemon = start(sinks=sinks, process={"env": {"http_proxy": hook.url, "no_proxy": ""}})
    daemon.send(numbered([1]))
    daemon.stop()
    assert sorted(request.path for request in hook.requests) == ["/", hook.url + "/proxied"]


def test_https_needs_a_certificate_that_is_trusted(start, tmp_path):
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
        " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    with contextlib.closing(HttpReceiver()) as hook:
        hook.server.socket = context.wrap_socket(hook.server.socket, server_side=True)
        hook.start()
        sink = {"type": "http", "url": hook.url.replace("http", "https")}
        daemon = start(sinks={"wary": sink, "trusting": {**sink, "ca": "ca.pem"}})
        daemon.send(numbered([1]))
        daemon.wait_for_metric("weir_records_total", 1, sink="trusting")
        daemon.wait_for_log("sink 'wary' will try again: SSL peer certificate")
        assert hook.numbers() == [1]


def test_a_tcp_receiver_that_answers_gets_everything(start):
    received = []
    with socket.create_server(("127.0.0.1", 0)) as server:

        def echo():
            with server.accept()[0] as connection, connection.makefile("rb") as stream:
                for line in stream:
                    received.append(json.loads(line)["data"])
                    connection.sendall(line)

        thread = threading.Thread(target=echo, daemon=True)
        thread.start()
        daemon = start(sinks={"it": {"type": "tcp", "address": f"127.0.0.1:{server.getsockname()[1]}"}})
        daemon.send(numbered(range(1500), pad="x" * 10_000))
        daemon.wait_for(lambda: len(received) == 1500)
        daemon.stop()
        thread.join()

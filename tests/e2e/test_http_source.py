"""The http source: bodies, replies, guards, backpressure and repeats."""

import gzip
import json
import os
import threading
import time

import pytest
from listening import post_head, read_reply
from running_daemon import numbered, numbers_of

ACCEPTED = {"rejected": 0, "rejects": []}
OBJECTS = [{"n": n, "pad": {"a": ["x" * 200]}} for n in range(1000)]
PLAIN = "".join(json.dumps(item) + "\n" for item in OBJECTS).encode()


def test_every_form_of_body(listen):
    source = listen("http")
    bodies = [
        PLAIN,
        b"\xef\xbb\xbf" + PLAIN.replace(b"\n", b"\r\n"),
        PLAIN.replace(b"\n", b""),
        json.dumps(OBJECTS).encode(),
        json.dumps(OBJECTS, indent=2).encode(),
        "\n".join(json.dumps(item, indent=2) for item in OBJECTS).encode(),
        gzip.compress(PLAIN[:999]) + gzip.compress(PLAIN[999:]),
        [PLAIN[:5], PLAIN[5:100_000], PLAIN[100_000:]],  # In chunks.
    ]
    connection = source.connect()
    for body in [*bodies, b"", b"[]"]:
        reply = source.post(body, {"Content-Type": "image/png"}, connection, path="/any/path?x=1")
        assert reply.json() == ACCEPTED
    assert source.daemon.metric("weir_tcp_connections") == 1
    assert numbers_of(source.daemon.stop()) == list(range(1000)) * len(bodies)


def test_the_reply_names_the_rejects_of_its_own_request(listen):
    source = listen("http")
    connection = source.connect()
    for body, expected in [
        (b'{"n":1}\n\n{"n":\n7', [(3, "invalid_json"), (4, "not_an_object")]),
        (b'[{"n":2},7,{"n":3}]', [(2, "not_an_object")]),
        (b'{\n  "n": 4\n}', []),
    ]:
        reply = source.post(body, connection=connection).json()
        assert [(reject["line"], reject["reason"]) for reject in reply["rejects"]] == expected
    assert source.post(b'[{"n":5},').json()["rejects"][0]["cause"] == "a list has no end"
    reply = source.post(numbered([6]) + b"oops\n" * 250).json()
    assert (reply["rejected"], len(reply["rejects"])) == (250, 100)
    assert numbers_of(source.daemon.stop()) == [1, 2, 3, 4, 5, 6]


def test_a_refused_request_gives_its_cause_and_no_object(listen):
    source = listen("http", {"max_body": "1MiB"})
    for status, cause, body, options in [
        (403, "web pages", PLAIN, {"headers": {"origin": "null"}}),
        (405, "POST", PLAIN, {"method": "PUT"}),
        (415, "gzip", PLAIN, {"headers": {"Content-Encoding": "br"}}),
        (415, "zstd", b"\x28\xb5\x2f\xfd", {}),
        (413, "1048576", PLAIN * 50, {}),
        (413, "1048576", [PLAIN] * 50, {}),
        (413, "unpacked", gzip.compress(PLAIN * 5), {}),
        (400, "cut short", gzip.compress(PLAIN)[:-4], {"headers": {"Content-Encoding": "gzip"}}),
        (400, "compressed twice", gzip.compress(gzip.compress(PLAIN)), {}),
        (400, "UTF-16", PLAIN.decode().encode("utf-16"), {}),
        (400, "CSV", b"n,pad\n1,2\n", {}),
    ]:
        reply = source.post(body, **options)
        assert (reply.status, cause in reply.text) == (status, True), reply.text
    assert source.daemon.metric("weir_http_requests_total", code=413) == 3
    assert source.daemon.stop() == []


def test_a_token_is_required_and_never_shown(listen):
    source = listen("http", {"token": "${TOKEN}"}, process={"env": {"TOKEN": "hunter2"}})
    for value in [
        "",
        "Bearer",
        "Bearer hunter",
        "Bearer hunter22",
        "Bearer HUNTER2",
        "Basic hunter2",
        "hunter2",
    ]:
        reply = source.post(numbered([1]), {"Authorization": value} if value else {})
        assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert source.post(numbered([2]), {"authorization": "bearer  hunter2"}).status == 200
    assert "hunter" not in source.daemon.request("/metrics")[1] + source.daemon.log()
    assert numbers_of(source.daemon.stop()) == [2]


def test_expect_is_answered_before_the_body(listen):
    source = listen("http")
    connection = source.connect()
    connection.sendall(post_head(7, "Expect: 100-continue"))
    assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(b'{"n":1}')
    assert read_reply(connection).json() == ACCEPTED
    connection.sendall(post_head(7, "Expect: 100-continue", "Origin: null"))
    assert connection.recv(100).startswith(b"HTTP/1.1 403")


@pytest.mark.parametrize("size", [1, 1000])
def test_requests_may_be_split_anywhere_and_pipelined(listen, size):
    source = listen("http")
    chunked = b'POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n7\r\n{"n":2}\r\n0\r\nX: y\r\n\r\n'
    data = post_head(7) + b'{"n":1}' + chunked + b'POST / HTTP/1.0\r\nContent-Length: 7\r\n\r\n{"n":3}'
    connection = source.connect()
    for first in range(0, len(data), size):
        connection.sendall(data[first : first + size])
    assert connection.makefile("rb").read().count(b"HTTP/1.1 200 OK") == 3
    assert numbers_of(source.daemon.stop()) == [1, 2, 3]


def test_a_repeat_is_ignored_unless_the_first_was_refused_or_forgotten(listen):
    source = listen("http", {"max_idempotency_keys": 2})
    assert source.post(b"\x1f\x8b", {"Idempotency-Key": "a"}).status == 400
    replies = [source.post(numbered([n]), {"Idempotency-Key": key}).json() for n, key in enumerate("aabaca")]
    assert [n for n, reply in enumerate(replies) if reply == {"duplicate": True}] == [1, 3]
    assert source.daemon.metric("weir_http_keys_forgotten_total") == 2
    assert numbers_of(source.daemon.stop()) == [0, 2, 4, 5]


def test_a_stuck_engine_gives_429_and_a_repeat_waits_for_the_first(listen):
    read_end, write_end = os.pipe()
    source = listen("http", limits={"spool": "1MiB"}, process={"stdout": write_end})
    os.close(write_end)
    body = numbered([1], pad="x" * 100_000) * 300  # More than the sink's queue and spool hold.
    first, repeat = source.connect(), source.connect()
    for count, connection in enumerate([first, repeat], 1):
        connection.sendall(post_head(len(body), "Idempotency-Key: k") + body)
        source.daemon.wait_for_metric("weir_received_bytes_total", count * len(body))
    source.daemon.wait_for_metric("weir_sink_backlog_records", 1)
    source.daemon.wait_until_idle()
    time.sleep(1)  # How long the engine may be slow before requests are turned away.
    reply = source.request(numbered([2]), {"Idempotency-Key": "other"})
    assert (reply.status, reply.headers["Retry-After"]) == (429, "1")

    numbers = []
    with open(read_end, "rb") as records:
        reader = threading.Thread(
            target=lambda: numbers.extend(numbers_of(map(json.loads, records))), daemon=True
        )
        reader.start()
        try:
            assert read_reply(first).json() == ACCEPTED
            assert read_reply(repeat).json() == {"duplicate": True}
            assert source.post(numbered([3]), {"Idempotency-Key": "other"}).json() == ACCEPTED
        finally:
            source.daemon.stop()
            reader.join()
    assert numbers == [1] * 300 + [3]


def test_bodies_share_a_bounded_room(listen):
    source = listen("http", {"max_body": "4KiB", "max_buffered": "8KiB"})
    stalled = [source.connect(), source.connect()]
    source.daemon.wait_for_metric("weir_tcp_connections", 2)
    for connection in stalled:
        connection.sendall(post_head(4096) + b" " * 4095)
    assert source.request(numbered([1])).status == 429
    stalled[0].close()
    assert source.post(numbered([2])).status == 200
    assert numbers_of(source.daemon.wait_for_records(1)) == [2]


def test_stopping_finishes_a_request_that_has_begun_and_refuses_one_that_stalls(listen):
    source = listen("http", {"timeout": "1h"})
    slow, stalled = source.connect(), source.connect()
    for connection in (slow, stalled):
        connection.sendall(post_head(7) + b'{"n"')
    source.daemon.process.terminate()
    source.daemon.wait_for_log("stopping")
    slow.sendall(b":1}")
    assert read_reply(slow).headers["Connection"] == "close"
    assert read_reply(stalled).status == 408
    slow.close()
    stalled.close()
    assert numbers_of(source.daemon.wait()) == [1]

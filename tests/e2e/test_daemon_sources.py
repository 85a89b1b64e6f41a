"""What arrives over TCP and UDP becomes objects: once, in order, and whatever its neighbours are."""

import random
import resource
import signal
import socket
import struct

import pytest
from running_daemon import lines, numbered, numbers_of


def has_ipv6():
    try:
        with socket.socket(socket.AF_INET6) as probe:
            probe.bind(("::1", 0))
    except OSError:
        return False
    return True


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_bytes_may_be_split_anywhere(start, workers):
    daemon = start(workers=workers)
    data = numbered(range(3000), pad="é€😀")
    generator = random.Random(workers)
    with daemon.connect() as connection:
        while data:
            size = generator.choice([1, 2, 7, 100, 5000])
            connection.sendall(data[:size])
            data = data[size:]
    assert numbers_of(daemon.wait_for_records(3000)) == list(range(3000))
    assert [record["data"]["pad"] for record in daemon.stop()] == ["é€😀"] * 3000


def test_half_a_line_waits_for_its_rest(start):
    daemon = start()
    connection = daemon.connect()
    connection.sendall(numbered([1, 2, 3]) + b'{"n"')
    assert numbers_of(daemon.wait_for_records(3)) == [1, 2, 3]
    connection.sendall(b":4}\n")
    assert numbers_of(daemon.wait_for_records(4)) == [1, 2, 3, 4]
    assert daemon.metric("weir_rejects_total") == 0


def test_a_last_line_needs_no_newline(start):
    daemon = start()
    daemon.send(b'{"n":1}')
    assert numbers_of(daemon.wait_for_records(1)) == [1]


def test_a_line_far_over_the_limit_costs_only_itself(start):
    daemon = start()
    connection = daemon.connect()
    connection.sendall(lines({"n": 1}, {"n": 2, "pad": "x" * (20 << 20)}, {"n": 3}))
    daemon.wait_for_records(2)
    connection.sendall(numbered([4]))
    daemon.wait_for_records(3)
    daemon.wait_for_metric("weir_rejects_total", 1, source="tcp", reason="too_long")
    daemon.wait_until_idle()
    assert numbers_of(daemon.stop()) == [1, 3, 4]
    assert [(reject["reason"], reject["line"]) for reject in daemon.rejects()] == [("too_long", 2)]


def test_a_reset_connection_costs_only_itself(start):
    daemon = start()
    other = daemon.connect()
    with daemon.connect() as connection:
        connection.sendall(numbered([1]))
        daemon.wait_for_records(1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    daemon.wait_for_log("lost the connection")
    other.sendall(numbered([2]))
    assert numbers_of(daemon.stop()) == [1, 2]


def test_many_short_connections_add_no_series(start):
    daemon = start()
    before = daemon.metrics()
    for n in range(10_000):
        daemon.send(numbered([n]))
    daemon.wait_for_metric("weir_records_total", 10_000)
    daemon.wait_for(lambda: daemon.metric("weir_tcp_connections") == 0)
    assert daemon.metrics().keys() == before.keys()
    assert sorted(numbers_of(daemon.stop())) == list(range(10_000))


def test_connections_past_the_limit_wait_and_lose_nothing(start):
    daemon = start(tcp={"max_connections": 1})
    first = daemon.connect()
    daemon.send(numbered([2]))
    daemon.wait_for_metric("weir_tcp_accept_delays_total", 1)
    daemon.wait_until_idle()
    first.sendall(numbered([1]))
    assert numbers_of(daemon.wait_for_records(1)) == [1]
    first.close()
    assert numbers_of(daemon.wait_for_records(2)) == [1, 2]


def test_connections_leave_descriptors_for_the_metrics(start):
    daemon = start(process={"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))})
    for n in range(100):
        daemon.connect().sendall(numbered([n]))
    daemon.wait_for_metric("weir_tcp_accept_delays_total", 1)
    assert daemon.metric("weir_tcp_connections") == 32
    assert sorted(numbers_of(daemon.stop())) == list(range(100))


def test_running_out_of_descriptors_only_delays(start):
    daemon = start(tcp={"max_connections": 1})
    # UBSan needs descriptors of its own the first time that it meets a type, so take a delay once before.
    with daemon.connect():
        daemon.send(numbered([1]))
        daemon.wait_for_log("too many are open")
    daemon.wait_for_records(1)
    limits = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    daemon.send(numbered([2]))
    daemon.wait_for_log("Too many open files")
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, limits)
    assert numbers_of(daemon.wait_for_records(2)) == [1, 2]


def test_datagrams_hold_one_or_more_lines(start):
    daemon = start()
    peer = daemon.udp()
    for datagram in [b'{"n":1}', b'{"n":2}\n{"n":3}', b"", b'{"n":4}\r\n', b'{"n":', b'{"n":5}\n']:
        peer.send(datagram)
    peer.send(lines({"n": 6, "pad": "x" * 65_000}))
    assert numbers_of(daemon.stop()) == [1, 2, 3, 4, 5, 6]
    assert [reject["text"] for reject in daemon.rejects()] == ['{"n":']


def test_a_truncated_datagram_costs_only_its_cut_line(start):
    daemon = start(udp={"max_datagram": "1KiB"})
    peer = daemon.udp()
    for datagram in [numbered([1]), lines({"n": 2}, {"n": 3, "pad": "x" * 30_000}), numbered([4])]:
        peer.send(datagram)
    assert numbers_of(daemon.wait_for_records(3)) == [1, 2, 4]
    assert daemon.metric("weir_udp_truncated_total") == 1
    daemon.stop()
    assert len(daemon.rejects()) == 1
    assert "raise 'max_datagram'" in daemon.log()


def test_peers_of_one_batch_keep_their_own_order_and_name(start):
    daemon = start()
    peers = [daemon.udp() for _ in range(3)]
    daemon.freeze()
    for n in range(90):
        peers[n % 3].send(numbered([n]))
    peers[1].send(b"oops")
    numbers = numbers_of(daemon.stop())
    for index in range(3):
        assert [n for n in numbers if n % 3 == index] == list(range(index, 90, 3))
    [reject] = daemon.rejects()
    assert (reject["sender"], reject["line"]) == (f"127.0.0.1:{peers[1].getsockname()[1]}", 31)


def test_every_datagram_is_read_or_counted_as_dropped(start):
    daemon = start(udp={"receive_buffer": "8KiB"})
    peer = daemon.udp()
    daemon.freeze()
    for n in range(500):
        peer.send(numbered([n]))
    daemon.process.send_signal(signal.SIGCONT)
    daemon.wait_for_metric("weir_udp_dropped_total", 1)
    dropped = daemon.metric("weir_udp_dropped_total")
    assert len(daemon.stop()) + dropped == 500


def test_peers_are_bounded_and_forgetting_one_loses_nothing(start):
    daemon = start(udp={"max_peers": 4})
    for n in range(50):
        daemon.udp().send(numbered([n]))
    assert sorted(numbers_of(daemon.wait_for_records(50))) == list(range(50))
    daemon.wait_for(lambda: daemon.metric("weir_udp_peers") == 4)


@pytest.mark.skipif(not has_ipv6(), reason="this machine has no IPv6 loopback")
def test_ipv6(start):
    daemon = start(tcp={"listen": "[::1]:0", "allow": "::1/128"}, udp={"listen": "[::1]:0"})
    daemon.send(numbered([1]) + b"oops")
    daemon.udp().send(numbered([2]))
    assert sorted(numbers_of(daemon.stop())) == [1, 2]
    assert daemon.rejects()[0]["sender"].startswith("[::1]:")


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_a_port_in_use_is_an_error(start, weir, kind):
    source = "tcp" if kind == socket.SOCK_STREAM else "udp"
    port = start().address(source)[1]
    result = weir("run", "--rules", "rules.yaml", f"--{source}", port)
    assert result.returncode == 1
    assert f"source '{source}' cannot listen on 127.0.0.1:{port}: Address already in use" in result.stderr

"""Input and files that would take all memory or time are refused quickly, under a cap on both."""

import gzip
import json
import resource
import subprocess
from contextlib import suppress

import pytest
from listening import post_head, read_reply
from running_daemon import ECHO_RULES, numbered, numbers_of

MEMORY_CAP = 1 << 30
CPU_SECONDS_CAP = 20
HOARDING = """
types: {thing: {where: n != null}}
rules: [{name: hoard, when: [{match: thing, as: t}, {not: thing, where: pad == t.pad, next: 1h}]}]
"""
ENTITIES = """
types: {row: {where: n != null, key: [pad]}}
rules: [{name: rows, when: [{match: row, as: r}], for: 1h}]
"""
NEW_KEYS = b"".join(numbered([n], pad=f"{n:01000}", ts=1000 + n / 10) for n in range(3000))


@pytest.fixture
def is_sanitized(weir):
    libraries = subprocess.run(["ldd", weir.path], capture_output=True, text=True, check=True).stdout
    return "libasan" in libraries or "libtsan" in libraries


@pytest.fixture
def capped(is_sanitized):
    """Options for a process that the kernel ends at the caps. A sanitizer maps too much for one on memory."""

    def set_caps():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))
        if not is_sanitized:
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))

    return {"preexec_fn": set_caps}


def alias_bomb(top):
    return f"{top}:\n  a0: &a0 [x]\n" + "".join(
        f"  a{n}: &a{n} [{f'*a{n - 1}, ' * 10}]\n" for n in range(1, 30)
    )


def rule_testing(expression):
    return ECHO_RULES.replace("n != null", json.dumps(expression))


BOMBS = {
    "aliases in rules": (alias_bomb("vars"), "aliases expand"),
    "aliases in a configuration": (alias_bomb("sources"), "aliases expand"),
    "nested lists": ("vars: " + "[" * 100_000 + "]" * 100_000, "nest deeper"),
    "brackets": (rule_testing("(" * 100_000 + "n" + ")" * 100_000), "levels deep"),
    "negations": (rule_testing("!" * 100_000 + "n"), "levels deep"),
    "calls": (rule_testing("abs(" * 100_000 + "n" + ")" * 100_000), "levels deep"),
    "sums": (rule_testing("n" + " + n" * 100_000), "levels deep"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_file_that_expands_or_nests_without_end(weir, capped, name):
    text, cause = BOMBS[name]
    (weir.folder / "bomb.yaml").write_text(text)
    command = [weir.path, "run" if "configuration" in name else "check", weir.folder / "bomb.yaml"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, **capped)
    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr[:500]


def test_a_long_chain_of_derived_types_is_planned(weir, capped, is_sanitized):
    if is_sanitized:
        pytest.skip("needs the cap on memory")
    length = 3000
    types = {"t0": {"where": "id != null", "key": ["id"]}}
    types |= {f"t{n + 1}": {"key": ["id"]} for n in range(length)}
    rules = [
        {
            "name": f"r{n}",
            "when": [{"match": f"t{n}", "as": "a"}],
            "then": [{"derive": f"t{n + 1}", "set": {"id": "a.id"}}],
        }
        for n in range(length)
    ]
    (weir.folder / "chain.yaml").write_text(json.dumps({"types": types, "rules": rules}, indent=1))
    command = [weir.path, "explain", weir.folder / "chain.yaml", "--format", "json"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, **capped)
    assert result.returncode == 0, result.stderr[:500]
    assert [rule["split"] for rule in json.loads(result.stdout)["rules"]] == [True] * length


def test_a_gzip_bomb(listen, capped):
    source = listen("http", process=capped)
    bomb = gzip.compress(numbered([1]) * (1 << 17)) * 8000  # Nine GiB.
    assert source.post(bomb, {"Content-Encoding": "gzip"}).status == 413
    assert source.post(numbered([2])).status == 200
    assert numbers_of(source.daemon.stop()) == [2]


@pytest.mark.parametrize(
    "endless",
    [b"POST / HTTP/1.1\r\nX: ", b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1;"],
    ids=["header", "chunk line"],
)
def test_a_line_of_http_without_end(listen, capped, endless):
    connection = listen("http", process=capped).connect()
    connection.sendall(endless + b"x" * (1 << 20))
    assert read_reply(connection).status == 431


def is_closed(connection):
    with suppress(ConnectionResetError):
        return connection.recv(1) == b""
    return True


@pytest.mark.parametrize("kind", ["tcp", "tls", "http", "https"])
def test_clients_that_stall_are_dropped(listen, capped, kind):
    settings = {"timeout": "1s"} | ({"tls": {"handshake_timeout": "1s"}} if kind in ("tls", "https") else {})
    source = listen(kind, settings, process=capped)
    silent = [source.daemon.connect("in") for _ in range(20)]
    halfway = []
    for _ in range(50):  # Between them they announce more than the cap.
        halfway.append(source.connect())
        halfway[-1].sendall((post_head(30 << 20) if source.type == "http" else b"") + b'{"n":')
    source.send(source.connect(), numbered([1]))
    if source.type == "http":
        assert {read_reply(connection).status for connection in halfway} == {408}
    assert all(map(is_closed, silent + halfway))
    source.daemon.wait_for(lambda: source.daemon.metric("weir_tcp_connections") == 0)
    assert numbers_of(source.daemon.stop()) == [1]


def test_long_unfinished_lines_share_a_bound(start):
    daemon = start()
    hoarders = [daemon.connect() for _ in range(64)]
    for connection in hoarders:
        connection.sendall(b"x" * (4 << 20))
    daemon.wait_for_metric("weir_received_bytes_total", 256 << 20, source="tcp")

    def begin_line(n, size):
        goal = daemon.metric("weir_received_bytes_total", source="tcp") + size
        connection = daemon.connect()
        connection.sendall((b'{"n":%d' % n).ljust(size))
        daemon.wait_for_metric("weir_received_bytes_total", goal, source="tcp")
        return connection

    short = begin_line(1, 16 << 10)
    assert is_closed(begin_line(2, (16 << 10) + 1))
    daemon.wait_for_log("it has a long unfinished line")
    short.sendall(b"}\n")
    daemon.wait_for_records(1)

    # A line that ends gives its room back, and so does a connection.
    hoarders[0].sendall(b"\n" + numbered([3]))
    daemon.wait_for_records(2)
    hoarders[1].close()
    daemon.wait_for(lambda: daemon.metric("weir_tcp_connections", source="tcp") == 64)
    for connection in [begin_line(4, 3 << 20), begin_line(4, 3 << 20)]:
        connection.sendall(b"}\n")
    assert numbers_of(daemon.wait_for_records(4)) == [1, 3, 4, 4]


def test_a_request_that_drips_is_dropped_too(listen):
    source = listen("http", {"timeout": "300ms"})
    connection = source.connect()
    connection.sendall(post_head(1 << 20))
    source.daemon.wait_for(lambda: connection.sendall(b" ") or "with 408" in source.daemon.log())


def test_stalled_clients_that_take_every_descriptor_only_delay_the_others(listen, capped):
    def set_limits():
        capped["preexec_fn"]()
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    source = listen("http", {"timeout": "500ms"}, process={"preexec_fn": set_limits})
    for _ in range(70):
        source.connect()
    assert source.post(numbered([1])).status == 200
    assert source.daemon.metric("weir_tcp_accept_delays_total") > 0


def test_the_default_memory_limit_is_half_of_what_the_process_may_use(start, capped, is_sanitized):
    if is_sanitized:
        pytest.skip("a sanitizer cannot run under a cap on memory")
    assert start(process=capped).metric("weir_memory_limit_bytes") == MEMORY_CAP / 2


@pytest.mark.parametrize(
    ("rules", "metric", "logged"),
    [
        (HOARDING, "weir_rule_shed_total", "rule 'hoard' shed"),
        (ENTITIES, "weir_refused_keys_total", "new or growing entities were refused"),
    ],
    ids=["waits", "entities"],
)
def test_at_the_memory_limit_losses_are_counted_and_logged(start, rules, metric, logged):
    daemon = start(rules, limits={"memory": "1MiB"})
    daemon.send(NEW_KEYS)
    daemon.wait_for_log(logged)
    assert daemon.metric(metric) > 0
    assert daemon.stop() == []


@pytest.mark.parametrize("file", ["in.jsonl", "-"])
def test_replay_stops_at_the_memory_limit(weir, file):
    (weir.folder / "rules.yaml").write_text("time: ts" + HOARDING)
    (weir.folder / "in.jsonl").write_bytes(NEW_KEYS)
    assert weir("replay", "rules.yaml", file, input=NEW_KEYS).returncode == 0
    result = weir("replay", "rules.yaml", file, "--memory", "1MiB", input=NEW_KEYS)
    assert (result.returncode, "raise --memory" in result.stderr) == (1, True), result.stderr


def test_replay_names_the_memory_limit_while_it_waits_for_a_pipe(weir):
    (weir.folder / "rules.yaml").write_text("time: ts" + HOARDING)
    command = [weir.path, "replay", "rules.yaml", "-", "--memory", "1MiB"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, cwd=weir.folder, **pipes) as process:
        with suppress(BrokenPipeError):
            process.stdin.write(NEW_KEYS)
        assert process.wait(60) == 1
        error = process.stderr.read().decode()
    assert "raise --memory" in error and "stdin" not in error, error


def test_a_million_objects_that_match_no_rule_leave_nothing_behind(start, capped, is_sanitized):
    if is_sanitized:
        pytest.skip("a sanitizer keeps freed memory")
    daemon = start("time: ts" + HOARDING, tcp={"reorder": 0}, process=capped)
    connection = daemon.connect()
    batch = b'{"ts":1000,"other":"%s"}\n' % (b"x" * 100) * 100_000

    def memory_after(batches):
        goal = daemon.metric("weir_objects_total") + batches * 100_000
        for _ in range(batches):
            connection.sendall(batch)
        daemon.wait_for_metric("weir_objects_total", goal)
        return daemon.metric("process_resident_memory_bytes")

    early = memory_after(2)
    assert memory_after(10) < early + (16 << 20)

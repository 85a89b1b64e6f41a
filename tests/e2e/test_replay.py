"""`weir replay`: time order, stdin, exit statuses and the summary."""

import contextlib
import json
import os
import pty
import random
import re
import subprocess
import time

import pytest
from replaying import ECHO, echoed, lines, records, replay, write

UNPAID = """
time: ts
types:
  order: {where: kind == 'order'}
  paid: {where: kind == 'paid'}
rules:
  - name: unpaid
    when:
      - {match: order, as: o}
      - {not: paid, where: order == o.id, next: 1m}
    then: [{emit: {n: o.id, share: 1 / o.id, colour: o.colour}}]
"""

LIMITS = """
time: ts
types:
  limit: {where: kind == 'limit', key: []}
  use: {where: kind == 'use'}
rules:
  - name: use
    when: [{match: use}, {match: limit, as: l}]
    then: [{emit: {n: l.n}}]
"""


def start(weir, *args, **streams):
    return subprocess.Popen([weir.path, "replay", *args], cwd=weir.folder, **streams)


@pytest.mark.parametrize("memory", ["64KiB", "256MiB"])
@pytest.mark.parametrize("workers", [1, 3])
def test_files_are_sorted_by_time_and_equal_times_keep_their_order(weir, workers, memory):
    chance = random.Random(1)
    objects = [{"ts": chance.randrange(500), "n": n} for n in range(9000)]
    text = [json.dumps(item) for item in objects]
    files = [
        write(weir, "a.jsonl", objects[:3000]),
        write(weir, "b.json", json.dumps(objects[3000:6000], indent=1)),
        write(weir, "c.jsonl", "\n".join([*text[6000:8500], "", "oops", *text[8500:]])),
    ]
    result = weir(
        "replay", write(weir, "rules.yaml", ECHO), *files, "--workers", workers, "--sort-memory", memory
    )
    assert re.findall(r"(\S+): rejected", result.stderr) == ["c.jsonl:2502"]
    in_order = replay(weir, sorted(objects, key=lambda item: item["ts"]), "--sort-memory", memory)
    assert echoed(in_order) == [item["n"] for item in sorted(objects, key=lambda item: item["ts"])]
    assert echoed(result) == echoed(in_order)
    assert "sorted by time" in result.stderr
    assert "sorted by time" not in in_order.stderr


def test_disorder_on_the_last_line_repeats_nothing(weir):
    objects = [{"ts": n, "n": n} for n in range(1, 20000)]
    result = replay(weir, "oops\n" + lines([*objects, {"ts": 0, "n": 0}]), "--sort-memory", "64KiB")
    assert echoed(result) == list(range(20000))
    assert result.stderr.count("in.json:1: rejected") == 1


def test_only_large_input_needs_a_temporary_file(weir):
    write(weir, "rules.yaml", ECHO)
    write(weir, "in.json", [{"ts": -n, "n": n} for n in range(5000)])
    missing = {"TMPDIR": str(weir.folder / "missing")}
    assert weir("replay", "rules.yaml", "in.json", env=missing).returncode == 0
    result = weir("replay", "rules.yaml", "in.json", "--sort-memory", "64KiB", env=missing)
    assert (result.returncode, result.stdout) == (1, "")
    assert "TMPDIR" in result.stderr


def test_an_entity_with_no_time_follows_its_own_file_or_comes_first(weir):
    uses = write(weir, "uses.jsonl", [{"kind": "use", "ts": ts} for ts in (1, 2, 4)])
    limits = [{"kind": "limit", "n": 1}, {"kind": "other", "ts": 3}, {"kind": "limit", "n": 2}]
    rules = write(weir, "rules.yaml", LIMITS)
    assert echoed(weir("replay", rules, uses, write(weir, "limits.jsonl", limits))) == [1, 1, 2]
    assert echoed(weir("replay", rules, uses, write(weir, "limits.jsonl", limits[:1]))) == [1, 1, 1]


def test_pipes_are_sorted_like_files(weir):
    write(weir, "rules.yaml", ECHO)
    write(weir, "in.json", [{"ts": 50, "n": 2}])
    piped = lines([{"ts": 100, "n": 3}, {"ts": 0, "n": 1}])
    for name in "-", "/dev/stdin":
        assert echoed(weir("replay", "rules.yaml", "in.json", name, input=piped)) == [1, 2, 3]


def test_stdin_gives_records_while_it_is_open_and_only_input_moves_its_clock(weir):
    write(weir, "rules.yaml", UNPAID)
    with start(weir, "rules.yaml", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write(lines({"kind": "order", "ts": n * 100, "id": n} for n in (1, 2)))
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["data"]["n"] == 1
        assert process.communicate(timeout=60)[0] == ""
    assert process.returncode == 0


@pytest.mark.parametrize("source", ["in.json", "-"])
def test_a_closed_pipe_ends_it_quietly(weir, source):
    write(weir, "rules.yaml", ECHO)
    write(weir, "in.json", [{"ts": n, "n": n} for n in range(50000)])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with (
        (weir.folder / "in.json").open() as stdin,
        start(weir, "rules.yaml", source, stdin=stdin, **pipes) as process,
    ):
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0


def test_a_closed_pipe_ends_it_while_input_keeps_coming(weir):
    write(weir, "rules.yaml", ECHO)
    with start(weir, "rules.yaml", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdout.close()
        deadline = time.monotonic() + 60
        with pytest.raises(BrokenPipeError):
            while time.monotonic() < deadline:
                process.stdin.write(b'{"ts": 0}\n' * 100)
    assert process.returncode == 0


def test_a_full_disk_is_a_failure(weir):
    replay(weir, [{"ts": 0}])
    with open("/dev/full", "w") as full, start(weir, "rules.yaml", "in.json", stdout=full) as process:
        assert process.wait(60) == 1


def test_progress_appears_on_a_terminal(weir):
    write(weir, "rules.yaml", ECHO)
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": terminal}
    shown = b""
    with start(weir, "rules.yaml", "/dev/stdin", bufsize=0, **streams) as process:
        for _ in range(600):
            process.stdin.write(b'{"ts": 0}\n')
            time.sleep(0.1)
            with contextlib.suppress(BlockingIOError):
                shown += os.read(screen, 1000)
            if b"MiB" in shown:
                break
    os.close(screen)
    os.close(terminal)
    assert b"sorting 0 MiB" in shown


def test_advance_ends_waits_and_the_summary_tells_the_rest(weir):
    objects = [{"kind": "order", "ts": 0, "id": 0}, {"kind": "order", "ts": 90, "id": 1}, {"ts": 91}]
    result = replay(weir, objects, rules=UNPAID)
    assert (result.returncode, echoed(result)) == (0, [0])
    assert re.search(
        r"firings +errors +open waits +rule\n +1 +1 +1 +unpaid \(division by zero\)\n", result.stderr
    )
    assert "3 objects, 1 firing, 0 rejects" in result.stderr
    assert "1 object matched no type" in result.stderr
    assert "1 wait still open" in result.stderr
    assert re.search(r"no object had: (colour, order|order, colour)\n", result.stderr)
    advanced = replay(weir, objects, "--advance", "59s", rules=UNPAID)
    assert [record["time"] for record in records(advanced)] == [
        "1970-01-01T00:01:00Z",
        "1970-01-01T00:02:30Z",
    ]


def test_stderr_stays_short_and_inert(weir):
    many = "".join(f"  - {{name: r{n}, when: [{{match: any, where: n == {n}}}]}}\n" for n in range(500))
    objects = [{"ts": 0, "n": n} for n in [*range(100), 499, 499]]
    result = replay(weir, lines(objects).encode() + b"\x1b[2J\xff\n" * 1000, rules=ECHO + many)
    assert result.returncode == 3
    assert len(result.stderr.splitlines()) < 60
    assert "\x1b" not in result.stderr
    assert "1,000 invalid_json" in result.stderr
    assert re.search(r" 2 +0 +r499\n", result.stderr)
    assert "Of 501 rules, 102 fired" in result.stderr


def test_without_a_time_only_rules_that_need_no_clock_run(weir):
    assert echoed(replay(weir, [{"n": 2}, {"n": 1}], rules=ECHO.replace("time: ts", ""))) == [2, 1]
    result = replay(weir, [{"kind": "order"}], rules=UNPAID.replace("time: ts", ""))
    assert result.returncode == 2
    assert "'unpaid' needs a clock" in result.stderr


@pytest.mark.parametrize(
    "args", [["missing.json"], ["."], ["-", "-"], ["--advance", "soon"], ["--workers", "0"]]
)
def test_wrong_usage(weir, args):
    result = weir("replay", write(weir, "rules.yaml", ECHO), *args)
    assert (result.returncode, result.stdout) == (2, "")
    assert args[0] in result.stderr

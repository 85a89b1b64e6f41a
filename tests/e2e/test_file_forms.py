"""Every form of a file gives the records of its clean JSON lines, or a message that names the cause."""

import bz2
import gzip
import json
import lzma
import subprocess
from datetime import datetime
from decimal import Decimal

import pytest
from conftest import ROOT
from replaying import ECHO, echoed, lines, records, replay, write

DATA = ROOT.parent / "shared/data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data is not beside the repository")

OBJECTS = [{"ts": n, "n": n, "text": 'é "}] \\', "deep": [{"a": []}]} for n in range(3000)]
LINES = lines(OBJECTS).encode()
PRETTY = "".join(json.dumps(item, indent=2) + "\n" for item in OBJECTS).encode()
BOM = b"\xef\xbb\xbf"


def zstd(data):
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


FORMS = {
    "no last newline": lambda: LINES[:-1],
    "bom, crlf and blank lines": lambda: BOM + b"\r\n" + LINES.replace(b"\n", b"\r\n \r\n"),
    "cr alone": lambda: LINES.replace(b"\n", b"\r"),
    "back to back": lambda: LINES.replace(b"\n", b""),
    "pretty": lambda: PRETTY,
    "array": lambda: json.dumps(OBJECTS),
    "pretty array": lambda: BOM + json.dumps(OBJECTS, indent="\t").replace("\n", "\r\n").encode(),
    "array with no indent": lambda: json.dumps(OBJECTS, indent=0),
    "gzip": lambda: gzip.compress(BOM + LINES),
    "gzip members": lambda: gzip.compress(PRETTY[:999]) + gzip.compress(b"") + gzip.compress(PRETTY[999:]),
    "zstd frames": lambda: zstd(LINES[:999]) + zstd(LINES[999:]),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_a_file_and_of_stdin(weir, form):
    content = FORMS[form]()
    for result in replay(weir, content), weir("replay", "rules.yaml", input=content):
        assert result.returncode == 0, result.stderr
        assert echoed(result) == list(range(len(OBJECTS)))


@pytest.mark.parametrize("content", [b"", b"\n \n", BOM, b"[]", gzip.compress(b"", mtime=0)])
def test_empty_files(weir, content):
    result = replay(weir, content)
    assert (result.returncode, result.stdout) == (0, "")
    assert "0 objects" in result.stderr


def test_unwrap_streams_a_list_longer_than_any_line(weir):
    objects = [{"ts": n, "n": n, "pad": "x" * 1000} for n in range(5000)]
    result = replay(weir, [{"hits": {"hits": objects}}, {"hits": {}}], "--unwrap", "hits.hits")
    assert echoed(result) == list(range(5000))
    assert result.returncode == 3
    assert "in.json:2: rejected: no list to unwrap at 'hits.hits'" in result.stderr


@pytest.mark.parametrize("times", [(1, 2, 3), (3, 2, 1)], ids=["sorted", "unsorted"])
def test_a_bad_object_is_named_by_its_line_in_the_file(weir, times):
    first, second, third = ({"ts": ts, "n": ts} for ts in times)
    text = json.dumps([first, second, {"bad": True}, third], indent=2).replace("true", "tru")
    result = replay(weir, text)
    assert (result.returncode, echoed(result)) == (3, [1, 2, 3])
    assert result.stderr.count("rejected") == 1
    assert "in.json:10: rejected" in result.stderr


def test_an_array_with_no_end_is_reported(weir):
    result = replay(weir, json.dumps(OBJECTS[:2])[:-1])
    assert (result.returncode, echoed(result)) == (3, [0, 1])
    assert "in.json:1: rejected: the list that starts here has no end" in result.stderr


@pytest.mark.parametrize("times", [(1, 2), (2, 1)], ids=["sorted", "unsorted"])
@pytest.mark.parametrize("spell", [lines, json.dumps], ids=["lines", "array"])
def test_an_overlong_object_costs_only_itself(weir, spell, times):
    first, last = ({"ts": ts, "n": ts} for ts in times)
    result = replay(weir, spell([first, {"ts": 1, "pad": "x" * (9 << 20)}, last]))
    assert (result.returncode, echoed(result)) == (3, [1, 2])
    assert "Rejects: 1 too_long" in result.stderr


REFUSED = {
    "is UTF-16": lambda: LINES.decode().encode("utf-16"),
    "UTF-16BE": lambda: gzip.compress(LINES.decode().encode("utf-16-be")),
    "is UTF-32": lambda: LINES.decode().encode("utf-32"),
    "CSV": lambda: "Export\nts;n\n1;1\n2;2\n",
    "xz": lambda: lzma.compress(LINES),
    "bzip2": lambda: bz2.compress(LINES),
    "gzip data is cut short": lambda: gzip.compress(LINES)[:-1],
    "gzip data is damaged": lambda: gzip.compress(LINES, 0).replace(b'"n": 7,', b'"n": 8,'),
    "zstd data is cut short": lambda: zstd(LINES)[:-1],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_read_is_refused_by_name(weir, cause):
    result = replay(weir, REFUSED[cause]())
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("weir: in.json: ")
    assert cause in result.stderr


def microseconds(time):
    if isinstance(time, Decimal):
        return int(time * 10**6)
    if time.isdigit():
        return int(time)
    moment = datetime.fromisoformat(time)
    return int(moment.replace(microsecond=0).timestamp()) * 10**6 + moment.microsecond


@needs_data
@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("caddy_access_small", "ts"),
        ("docker_nginx_small", "time"),
        ("journald_rhel9", "__REALTIME_TIMESTAMP"),
        ("k8s_audit", "timestamp"),
        ("suricata_eve_crowdsec", "timestamp"),
        ("traefik_access", "StartUTC"),
    ],
)
def test_every_line_of_a_public_log_has_its_time(weir, name, field):
    path = DATA / f"logs/{name}.jsonl"
    times = [json.loads(line, parse_float=Decimal)[field] for line in path.read_bytes().splitlines() if line]
    result = weir("replay", write(weir, "rules.yaml", ECHO.replace("time: ts", f"time: {field}")), path)
    assert result.returncode == 0, result.stderr
    # A time in real seconds is only as exact as a double.
    expected = pytest.approx(sorted(map(microseconds, times)), rel=0, abs=1 if field == "ts" else 0)
    assert [microseconds(record["time"]) for record in records(result)] == expected


@needs_data
def test_every_public_json_document_passes_through_as_a_value(weir):
    documents = [path.read_bytes() for path in sorted(DATA.glob("json/*.json"))]
    assert documents
    wrapped = [b'{"ts": 0, "n": ' + document + b"}" for document in documents]
    as_lines = b"\n".join(text.replace(b"\n", b" ") for text in wrapped)
    for content in as_lines, b"[" + b",".join(wrapped) + b"]":
        assert echoed(replay(weir, content)) == [json.loads(document) for document in documents]

"""Tables: files of JSON or CSV that fill an entity type."""

import gzip
import json

import pytest
from running_daemon import lines

RULES = """
time: ts
types:
  host: {key: [name], fields: {name: string, cores: int, vip: bool, owner.note: string}}
  login: {where: host != null}
rules:
  - name: enrich
    when: [{match: login, as: l}, {match: host, where: name == l.host, as: h}]
    then: [{emit: {name: h.name, cores: h.cores, vip: h.vip, note: h.owner.note}}]
"""
HOSTS = [
    {"name": "007", "cores": 8, "vip": True, "note": 'say "é",\n; twice'},
    {"name": "1.10", "cores": 2, "vip": False, "note": None},
]
ROWS = [{**host, "owner": {"note": host["note"]}} for host in HOSTS]
CSV = 'name,cores,vip,owner.note\n007,8,TRUE,"say ""é"",\n; twice"\n1.10,2,false,\n'
LONG_TABLE = "name,owner.note\n" + "".join(f"h{n},{'x' * 1000}\n" for n in range(5000))


def separated(separator):
    return CSV.replace(",", separator).replace(f'"{separator}\n;', '",\n;')


def table(tmp_path, content, **settings):
    (tmp_path / "hosts").write_bytes(content.encode() if isinstance(content, str) else content)
    return {"type": "table", "path": "hosts", "entity": "host", **settings}


FORMS = {
    "lines": lines(*ROWS),
    "array": json.dumps(ROWS, indent=2),
    "later row counts": lines({"name": "007", "cores": 1}, *ROWS),
    "csv": CSV,
    "windows": "\ufeff" + CSV.replace("\n", "\r\n"),
    "gzip": gzip.compress(CSV.rstrip().encode()),
    "semicolons": "sep=;\n" + separated(";"),
    "tabs": separated("\t"),
    "loose": "\n" + separated(" , ") + ",,,\n\n",
}


@pytest.mark.parametrize("form", [*FORMS, "unwrap"])
def test_every_form_is_there_for_the_first_event(start, tmp_path, form):
    hosts = (
        table(tmp_path, FORMS[form]) if form in FORMS else table(tmp_path, lines({"all": ROWS}), unwrap="all")
    )
    daemon = start(RULES, sources={"tcp": {"type": "tcp", "listen": 0}, "hosts": hosts})
    daemon.send(lines(*({"host": name, "ts": 1000} for name in ["007", 7, "1.10"])))
    assert [record["data"] for record in daemon.stop()] == HOSTS
    assert daemon.rejects() == []


def test_a_table_longer_than_the_engines_queue(start, tmp_path):
    hosts = table(tmp_path, LONG_TABLE)
    daemon = start(RULES, sources={"tcp": {"type": "tcp", "listen": 0}, "hosts": hosts})
    assert daemon.metric("weir_objects_total", source="hosts") == 5000
    daemon.send(lines({"host": "h4999", "ts": 1000}))
    assert [record["data"]["name"] for record in daemon.stop()] == ["h4999"]
    assert "hosts: warning: no row has 'cores'" in daemon.log()


def test_a_value_in_a_lone_column_may_equal_its_name(start, tmp_path):
    daemon = start(RULES, sources={"hosts": table(tmp_path, "name\na\nname\n")})
    assert daemon.metric("weir_objects_total", source="hosts") == 2


def test_a_table_that_does_not_fit_in_memory_stops_the_start(weir, tmp_path):
    (tmp_path / "rules.yaml").write_text(RULES)
    hosts = table(tmp_path, LONG_TABLE)
    config = {"rules": "rules.yaml", "limits": {"memory": "1MiB"}, "sources": {"hosts": hosts}}
    (tmp_path / "weir.yaml").write_text(json.dumps(config))
    result = weir("run", "weir.yaml", timeout=20)
    assert (result.returncode, "raise limits.memory" in result.stderr) == (1, True), result.stderr


FAULTS = {
    "hosts: error: is empty": "",
    "hosts: error: is empty; for a table with no rows": gzip.compress(b"\xef\xbb\xbf \r\n"),
    "hosts: error: has no rows, and its header '404: Not Found' lacks 'name'": "404: Not Found\n",
    "hosts: error: has no rows and no header": '""\n',
    "hosts: error: is UTF-16": CSV.encode("utf-16"),
    "hosts:2:1: error: this row is not UTF-8": CSV.encode("cp1252"),
    "hosts:5:1: error: this row is not UTF-8": CSV + "a\0,1,true,\n",
    "hosts:5:1: error: this row has 2 cells, but the header on line 1 has 4": CSV + "a,1\n",
    "hosts:5:1: error: a quote in this row is never closed": CSV + '"a,1,true,\nb,1,true,\n',
    "hosts:5:1: error: this row is over 4 MiB": CSV + '"' + "a" * (5 << 20),
    "hosts:5:1: error: text follows a closing quote": CSV + '"a"b,1,true,\n',
    "hosts:5:1: error: the key field 'name' is missing": CSV + ",1,true,\n",
    "hosts:5:1: error: 'cores' is \"1,5\", which cannot be read as the int": CSV + 'a,"1,5",true,\n',
    f"hosts:5:1: error: 'vip' is \"\\xc2\\x9b{'y' * 58}..., which": CSV + f"a,1,\x9b{'y' * 99},\n",
    "hosts:5:1: error: this row repeats the header": CSV + CSV,
    "hosts:1:1: error: two columns have the same name": "name,name\n",
    "hosts: error: no row has 'name'": CSV.replace("name", "Name"),
    "hosts:9001:1: error: ": lines({"name": 1}) * 9000 + b"oops\n",
    "hosts:3:1: error: the key field": '[\n  {"name": 1},\n  {"cores": 1}\n]',
    "hosts:1:1: error: a list has no end": '[{"name": 1},',
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_bad_table_is_refused_with_its_line_and_cause(weir, tmp_path, message):
    (tmp_path / "rules.yaml").write_text(RULES)
    config = {"rules": "rules.yaml", "sources": {"hosts": table(tmp_path, FAULTS[message])}}
    (tmp_path / "weir.yaml").write_text(json.dumps(config))
    for command in ["check", "run"]:
        result = weir(command, "weir.yaml")
        assert (result.returncode, result.stderr[: len(message)]) == (2, message), result.stderr


@pytest.mark.parametrize(
    ("key", "text", "status"),
    [
        ("name, owner.note", "sep=;\nowner.note;other;name\n", 0),
        ("name, owner.note", "name,owner\n", 2),
        ("name", "[]\n", 0),
        ("", "cores\n", 0),
    ],
)
def test_a_header_alone_needs_every_key_field(weir, tmp_path, key, text, status):
    (tmp_path / "rules.yaml").write_text(RULES.replace("key: [name]", f"key: [{key}]"))
    (tmp_path / "hosts.csv").write_text(text)
    hosts = {"type": "table", "path": "hosts.csv", "entity": "host"}
    (tmp_path / "weir.yaml").write_text(json.dumps({"rules": "rules.yaml", "sources": {"hosts": hosts}}))
    result = weir("check", "weir.yaml")
    assert result.returncode == status, result.stderr

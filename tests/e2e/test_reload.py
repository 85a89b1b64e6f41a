"""Other rules and tables take over at one point in the input, or nothing changes."""

import contextlib
import json
import os
import signal
import threading
import time

import pytest
from receivers import in_background
from running_daemon import ECHO_RULES, RunningDaemon, lines, numbered, numbers_of

HTTP = {"type": "http", "listen": 0}
RULES = """
types:
  login: {where: user != null}
rules:
  - name: quiet
    when: [{match: login, where: user == 'ann', as: l}]
    suppress: {by: [l.user], for: 1h}
    then: [{emit: {user: l.user}}]
  - name: five
    when:
      - {match: login, where: user == 'bob', as: l}
      - {aggregate: login, where: user == l.user, last: 1h, compute: {n: count()}, as: a}
      - {test: a.n == 5}
    then: [{emit: {user: l.user}}]
"""
TABLE_RULES = """
types:
  host: {key: [name]}
  login: {where: host != null}
rules:
  - name: owner
    when: [{match: login, as: l}, {match: host, where: name == l.host, as: h}]
    then: [{emit: {host: l.host, owner: h.owner}}]
"""
TABLE = {"type": "table", "path": "hosts.csv", "entity": "host"}
REFUSED = "The reload failed, and changed nothing.\n"


def fired(records):
    return [record["rule"] for record in records]


def owners(daemon, *hosts):
    """Of those hosts that the table has. The sink gets records in order, and every table has host a."""
    before = len(daemon.records())
    daemon.post(lines(*({"host": host} for host in (*hosts, "a"))))
    daemon.wait_for(lambda: [record["data"]["host"] for record in daemon.records()[before:]][-1:] == ["a"])
    return {record["data"]["host"]: record["data"]["owner"] for record in daemon.records()[before:]}


@pytest.mark.parametrize("how", ["reload", "reload with no folder", "edit", "signal", "restart", "crash"])
def test_a_suppression_and_four_of_five_carry_on(start, how):
    settings = {
        "sources": {"http": HTTP},
        "sinks": {"out": {"type": "file", "path": "out"}},
        **({"state": "none"} if how == "reload with no folder" else {}),
    }
    daemon = start(RULES, **settings)
    daemon.post(lines({"user": "ann"}, *[{"user": "bob"}] * 4))
    if how in ("restart", "crash"):
        daemon.stop() if how == "restart" else daemon.close()
        daemon = start(RULES, **settings, workers=3)
    elif how == "signal":
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for_metric("weir_reloads_total", 1)
    elif how == "reload":
        assert "the rules are the same" in daemon.reload()
    else:
        assert "afresh" not in daemon.reload(RULES.replace("    then:", "    labels: {new: true}\n    then:"))
    daemon.post(lines({"user": "ann"}, {"user": "bob"}))
    daemon.stop()
    assert fired(daemon.records("out")) == ["quiet", "five"]


def test_the_answer_and_the_log_name_what_started_afresh(start):
    daemon = start(RULES, sources={"http": HTTP})
    daemon.post(lines({"user": "ann"}, *[{"user": "bob"}] * 4))
    report = daemon.reload(RULES.replace("last: 1h", "last: 2h").replace("name: quiet", "name: calm"))
    assert "started afresh: calm, five; removed: quiet" in report and report.strip() in daemon.log()
    daemon.post(lines({"user": "ann"}, {"user": "bob"}))
    daemon.wait_for_records(2)
    assert daemon.metric("weir_firings_total", rule="calm") == 1
    assert not any('rule="quiet"' in series for series in daemon.metrics())
    assert fired(daemon.stop()) == ["quiet", "calm"]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (ECHO_RULES.replace("t.n", "t.n +"), "rules.yaml:7"),
        (ECHO_RULES.replace("}}]", "}, to: [pager]}]"), "'pager', which is not a sink"),
        ("", "rules.yaml"),
    ],
)
def test_bad_rules_change_nothing(start, rules, message):
    daemon = start()
    assert daemon.metric("weir_reload_success") == 1
    assert message in daemon.reload(rules, status=500) and message in daemon.log()
    assert daemon.metric("weir_reload_success") == 0
    daemon.send(numbered([1]))
    assert numbers_of(daemon.wait_for_records(1)) == [1]
    daemon.reload(ECHO_RULES)
    assert daemon.metric("weir_reload_success") == 1


def test_a_web_page_cannot_reload(start):
    daemon = start()
    assert daemon.request("/-/reload", "POST", {"Origin": "https://example.com"})[0] == 403
    assert daemon.metric("weir_reloads_total") == 0


def test_each_event_meets_exactly_one_version_under_load(start):
    versions = [
        ECHO_RULES.replace("t.pad", str(version)).replace("echo", f"v{version}") for version in (1, 2)
    ]
    daemon = start(versions[0], limits={"log": "256KiB"})
    connection = daemon.connect()
    done = threading.Event()
    sent = []

    def send():
        while not done.wait(0.001):
            data = numbered(range(len(sent), len(sent) + 100))
            connection.sendall(data[:-5])  # So that lines are often half way in.
            connection.sendall(data[-5:])
            sent.extend(range(len(sent), len(sent) + 100))
            if len(sent) % 2000 == 0:  # Or a slow build would fall ever further behind.
                daemon.wait_for_metric("weir_objects_total", len(sent) - 2000)

    sender = in_background(send)
    for turn in range(1, 21):
        daemon.reload(versions[turn % 2])
        daemon.wait_for_metric("weir_firings_total", 1)
    done.set()
    sender.join()
    connection.close()
    records = daemon.stop()
    assert numbers_of(records) == sent
    assert {(record["rule"], record["data"]["pad"]) for record in records} == {("v1", 1), ("v2", 2)}


def test_the_configuration_gives_new_rule_files_and_warns_of_the_rest(start, tmp_path):
    daemon = start()
    config = json.loads((tmp_path / "weir.yaml").read_text())
    (tmp_path / "more.yaml").write_text(RULES)
    config["rules"].append("more.yaml")
    (tmp_path / "weir.yaml").write_text("# Laid out anew.\n" + json.dumps(config, sort_keys=True))
    assert daemon.reload() == "reloaded: 3 rules are in force; started afresh: quiet, five\n"
    config["sources"]["tcp"]["reorder"] = "5s"
    (tmp_path / "weir.yaml").write_text(json.dumps({**config, "log_format": "json"}))
    warning = "'log_format', 'sources' changed in weir.yaml, which takes effect only after a restart"
    assert warning in daemon.reload() and warning in daemon.log()
    (tmp_path / "weir.yaml").write_text(json.dumps({**config, "workers": "many"}))
    assert "weir.yaml:1" in daemon.reload(status=500)


def test_a_table_is_replaced_whole_or_not_at_all(start, tmp_path):
    table = tmp_path / "hosts.csv"
    table.write_text("name,owner\na,ann\nb,bob\n")
    daemon = start(TABLE_RULES, sources={"http": HTTP, "hosts": TABLE})
    table.write_text("name,owner\na,amy\nc,cy\n,nobody\n")
    assert "hosts.csv:4" in daemon.reload(TABLE_RULES.replace("h.owner", "1"), status=500)
    assert owners(daemon, "b", "c") == {"a": "ann", "b": "bob"}
    table.unlink()
    assert "hosts.csv" in daemon.reload(TABLE_RULES, status=500)
    table.write_text("name,owner\na,amy\nc,cy\n")
    daemon.reload()
    assert owners(daemon, "b", "c") == {"a": "amy", "c": "cy"}
    daemon.reload()
    assert daemon.log().count("source 'hosts' loaded 2 rows") == 2


@pytest.mark.parametrize(("path", "no_rows"), [("hosts.csv", "name,owner\n"), ("hosts.json", "[]")])
def test_only_a_file_that_says_so_empties_a_table(start, tmp_path, path, no_rows):
    table = tmp_path / path
    table.write_text("name,owner\na,ann\n")
    daemon = start(TABLE_RULES, sources={"http": HTTP, "hosts": {**TABLE, "path": path}})
    table.write_text("")
    assert f"{path}: error: is empty" in daemon.reload(status=500)
    assert owners(daemon) == {"a": "ann"}
    table.write_text(no_rows)
    daemon.reload()
    assert "source 'hosts' loaded 0 rows" in daemon.log()


@pytest.mark.parametrize("end", ["stop", "close"])
def test_a_restart_loads_a_table_only_if_it_has_changed(start, tmp_path, end):
    settings = {"sources": {"http": HTTP, "hosts": TABLE}}
    for rows, loads, expected in [
        ("a,ann\nb,bob\n", True, {"a": "ann", "b": "bob"}),
        ("a,ann\nb,bob\n", False, {"a": "ann", "b": "bob"}),
        ("a,amy\n", True, {"a": "amy"}),
    ]:
        (tmp_path / "hosts.csv").write_text("name,owner\n" + rows)
        daemon = start(TABLE_RULES, **settings)
        daemon.wait_for(lambda d=daemon: d.metric("weir_sink_backlog_records") == 0)
        assert ("source 'hosts' loaded" in daemon.log(), owners(daemon, "b")) == (loads, expected)
        getattr(daemon, end)()


def test_two_files_fill_one_type(start, tmp_path):
    (tmp_path / "hosts.csv").write_text("name,owner\na,ann\n")
    (tmp_path / "more.csv").write_text("name,owner\nb,bob\n")
    daemon = start(TABLE_RULES, sources={"http": HTTP, "hosts": TABLE, "more": {**TABLE, "path": "more.csv"}})
    assert owners(daemon, "b", "c") == {"a": "ann", "b": "bob"}
    (tmp_path / "more.csv").write_text("name,owner\nc,cy\n")
    daemon.reload()
    assert owners(daemon, "b", "c") == {"a": "ann", "c": "cy"}


@pytest.mark.parametrize(
    "type",
    [
        "{key: [name, owner]}",
        "{key: [name], fields: {name: string, owner: string}}",
        "{key: [name], ttl: 1h}",
        "{key: [name], where: kind == 'host'}",
    ],
)
def test_a_table_is_still_there_when_its_type_changes(start, tmp_path, type):
    (tmp_path / "hosts.csv").write_text("name,owner\na,ann\n")
    daemon = start(TABLE_RULES, sources={"http": HTTP, "hosts": TABLE})
    daemon.reload(TABLE_RULES.replace("{key: [name]}", type))
    assert owners(daemon) == {"a": "ann"}


def test_a_table_that_outgrows_the_memory_changes_nothing(start, tmp_path):
    table = tmp_path / "hosts.csv"
    table.write_text("name,owner\na,ann\n")
    daemon = start(TABLE_RULES, sources={"http": HTTP, "hosts": TABLE}, limits={"memory": "1MiB"})
    table.write_text("name,owner\n" + "".join(f"h{n},x\n" for n in range(50_000)))
    report = daemon.reload(TABLE_RULES.replace("h.owner", "1"), status=500)
    assert report == REFUSED + "source 'hosts': the table does not fit; raise limits.memory\n"
    assert owners(daemon, "h1") == {"a": "ann"}
    assert daemon.metric("weir_refused_keys_total") == 0


CROWDED_RULES = TABLE_RULES.replace("types:\n", "types:\n  note: {key: [id], where: id != null}\n")
CROWDED = {"sources": {"http": HTTP, "hosts": TABLE}, "limits": {"memory": "8MiB"}}


def write_wide_table(path, prefix, rows, owner):
    """The limit of CROWDED holds about 7,000 such rows, or as many notes."""
    names = ["a", *(f"{prefix}{n}" for n in range(rows))]
    path.write_text("name,owner,pad\n" + "".join(f"{name},{owner},{'x' * 1000}\n" for name in names))


def post_notes(daemon, count):
    for first in range(0, count, 100):
        daemon.post(lines(*({"id": n, "pad": "x" * 1000} for n in range(first, first + 100))))
    owners(daemon)  # So that they have all been processed.


def test_a_table_that_fits_only_alone_changes_nothing(start, weir, tmp_path):
    table = tmp_path / "hosts.csv"
    write_wide_table(table, "h", 2000, "ann")
    daemon = start(CROWDED_RULES, **CROWDED)
    post_notes(daemon, 3000)
    write_wide_table(table, "h", 5000, "amy")
    message = "source 'hosts': the table does not fit beside the present state"
    assert daemon.reload(CROWDED_RULES.replace("h.owner", "1"), status=500).startswith(REFUSED + message)
    assert f"changed nothing: {message}" in daemon.log()
    assert owners(daemon, "h1", "h2000") == {"a": "ann", "h1": "ann"}
    assert daemon.metric("weir_refused_keys_total") == 0
    daemon.stop()

    result = weir("run", "weir.yaml", timeout=60)
    assert (result.returncode, message in result.stderr) == (1, True), result.stderr
    write_wide_table(table, "h", 2000, "ann")
    daemon = start(CROWDED_RULES, **CROWDED)
    assert "source 'hosts' loaded" not in daemon.log()

    write_wide_table(table, "h", 3000, "amy")  # It fits only because the old rows go.
    daemon.reload()
    assert owners(daemon, "h1", "h2999") == {"a": "amy", "h1": "amy", "h2999": "amy"}


@pytest.mark.parametrize("prefix", ["h", "g"], ids=["same keys", "other keys"])
@pytest.mark.parametrize("notes", [0, 4000], ids=["with room", "full"])
def test_a_table_can_be_replaced_by_one_of_the_same_size(start, tmp_path, prefix, notes):
    table = tmp_path / "hosts.csv"
    write_wide_table(table, "h", 5000, "ann")
    daemon = start(CROWDED_RULES, **CROWDED)
    post_notes(daemon, notes)
    assert (daemon.metric("weir_refused_keys_total") > 0) == (notes > 0)
    daemon.stop()
    daemon = start(CROWDED_RULES, **CROWDED)  # Its hash tables now have other sizes than in a trial.
    write_wide_table(table, prefix, 5000, "amy")
    daemon.reload()
    expected = {"a": "amy", f"{prefix}4999": "amy"}
    assert owners(daemon, "h4999", "g4999") == expected
    daemon.close()
    daemon = start(CROWDED_RULES, **CROWDED)
    daemon.wait_for(lambda: daemon.metric("weir_sink_backlog_records") == 0)
    assert owners(daemon, "h4999", "g4999") == expected


def test_removed_keys_do_not_outgrow_the_memory(start, tmp_path):
    def write_table(prefix):
        rows = "".join(f"{prefix}{n:040},ann\n" for n in range(20_000))
        (tmp_path / "hosts.csv").write_text("name,owner\n" + rows)

    write_table("a")
    daemon = start("time: ts" + TABLE_RULES, **CROWDED)
    daemon.post(lines({"host": "q", "ts": time.time()}))
    daemon.wait_for_metric("weir_objects_total", 1, source="http")
    for prefix in "bcd":
        write_table(prefix)
        daemon.reload()
        assert daemon.metric("weir_state_bytes") < 8 << 20


def test_removing_a_rule_makes_room_for_a_table_at_a_start(start, tmp_path):
    write_wide_table(tmp_path / "hosts.csv", "h", 2000, "ann")
    daemon = start(CROWDED_RULES, **CROWDED)
    post_notes(daemon, 3000)
    daemon.stop()
    write_wide_table(tmp_path / "hosts.csv", "h", 5000, "amy")
    assert owners(start(TABLE_RULES, **CROWDED), "h4999") == {"a": "amy", "h4999": "amy"}


def test_tables_that_do_not_fit_together_are_all_named(start, tmp_path):
    write_wide_table(tmp_path / "hosts.csv", "h", 0, "ann")
    write_wide_table(tmp_path / "more.csv", "m", 4000, "ann")
    sources = {**CROWDED["sources"], "more": {**TABLE, "path": "more.csv"}}
    daemon = start(TABLE_RULES, **{**CROWDED, "sources": sources})
    write_wide_table(tmp_path / "hosts.csv", "h", 6000, "amy")
    assert daemon.reload(status=500).startswith(REFUSED + "sources 'hosts', 'more': the tables do not fit")


def test_the_rows_stay_when_a_types_last_table_leaves_the_configuration(start, tmp_path):
    (tmp_path / "hosts.csv").write_text("name,owner\na,ann\n")
    start(TABLE_RULES, sources={"http": HTTP, "hosts": TABLE}).stop()
    assert owners(start(TABLE_RULES, sources={"http": HTTP})) == {"a": "ann"}


HOST_RULES = """
types:
  host: {key: [name], fields: {name: int}}
  permit: {key: [name], fields: {name: int}}
  rogue: {key: [name]}
rules:
  - name: find
    when: [{match: host, as: h}, {not: permit, where: name == h.name}]
    then: [{derive: rogue, set: {name: h.name}}]
  - {name: tell, when: [{match: rogue, as: r}], then: [{emit: {n: r.name}}], clear: [{emit: {n: -r.name}}]}
  - name: direct
    when: [{match: host, as: h}, {not: permit, where: name == h.name}]
    then: [{emit: {n: h.name}}]
"""
HOST_SETTINGS = {
    "sources": {
        "http": HTTP,
        "hosts": TABLE,
        "permits": {"type": "table", "path": "permits.csv", "entity": "permit"},
    },
    "sinks": {"out": {"type": "file", "path": "out"}},
}


def write_hosts(folder, hosts, permits):
    for name, rows in [("hosts", hosts), ("permits", permits)]:
        (folder / f"{name}.csv").write_text("name\n" + "".join(f"{row}\n" for row in rows))


@pytest.mark.parametrize("clock", ["", "time: ts"])
@pytest.mark.parametrize("how", ["reload", "stop", "close"])
def test_state_rules_see_new_rules_and_all_tables_as_one_change(start, tmp_path, how, clock):
    rules = clock + HOST_RULES
    write_hosts(tmp_path, [1, 2, 3], [1, 3])
    daemon = start(rules, **HOST_SETTINGS)
    assert numbers_of(daemon.wait_for_records(2, "out")) == [2, 2]
    write_hosts(tmp_path, [1, 2, 4, 5], [1, 2, 4])
    rules = rules.replace("name: direct", "name: renamed")
    if how == "reload":
        daemon.reload(rules)
    else:
        getattr(daemon, how)()
        daemon = start(rules, **HOST_SETTINGS)
    daemon.wait_for_records(5, "out")
    daemon.close()
    start(rules, workers=3, **HOST_SETTINGS).stop()
    assert numbers_of(daemon.records("out")) == [2, 2, -2, 5, 5]


def test_a_crash_in_the_middle_of_a_table_shows_state_rules_no_part_of_it(start, tmp_path):
    rules = HOST_RULES.replace("name: direct", "name: direct\n    for: 1ms")
    write_hosts(tmp_path, [1], [1])
    daemon = start(rules, **HOST_SETTINGS)
    write_hosts(tmp_path, [], [1, 2, 987654321])
    # So much that the log has written a block before the permits come.
    (tmp_path / "hosts.csv").write_text("name,pad\n" + "".join(f"{n},{'x' * 2_000_000}\n" for n in (1, 2, 3)))
    daemon.reload()
    daemon.close()
    (log,) = tmp_path.glob("weir-state/store/*.log")
    log.write_bytes(log.read_bytes().split(b"987654321")[0])
    (tmp_path / "out").write_text("")
    daemon = start(rules + "# changed\n", **HOST_SETTINGS)
    daemon.wait_for_records(2, "out")
    daemon.stop()
    assert numbers_of(daemon.records("out")) == [3, 3]


def test_a_signal_while_the_rules_first_load_does_not_end_the_daemon(weir, tmp_path):
    os.mkfifo(tmp_path / "weir.yaml")
    (tmp_path / "rules.yaml").write_text(ECHO_RULES)
    with contextlib.closing(RunningDaemon(weir, ["weir.yaml"])) as daemon:
        with open(tmp_path / "weir.yaml", "w") as config:  # It opens once the daemon reads it.
            daemon.process.send_signal(signal.SIGHUP)
            json.dump({"rules": ["rules.yaml"], "sources": {"http": HTTP}}, config)
        daemon.wait_for_log("ready (")
        daemon.stop()

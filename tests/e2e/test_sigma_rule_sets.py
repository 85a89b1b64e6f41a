"""Mappings, filters, folders of Sigma rules, and the rules of SigmaHQ."""

import json
import re
from pathlib import Path

import pytest
import yaml
from replaying import records, write
from running_daemon import lines
from sigma_files import PROCESSES, SYSMON, documents, evtx, refusal, rule, run, stamp, titles

ROOT = Path(__file__).resolve().parents[2]
SIGMAHQ = ROOT.parent / "shared/data/sigma"
WHOAMI = rule("whoami", {"Image|endswith": "\\whoami.exe"})
IMAGE = {"Image": "C:\\Windows\\whoami.exe"}


def winlogbeat(data, channel=SYSMON, event_id=1, section="EventData"):
    key = {"EventData": "event_data", "UserData": "user_data"}[section]
    return {"@timestamp": stamp(0), "winlog": {"channel": channel, "event_id": str(event_id), key: data}}


def flat(data, channel=SYSMON, event_id=1):
    return {"Channel": channel, "EventID": event_id, **data}


def service(name):
    return {"product": "windows", "service": name}


def test_a_record_has_the_title_the_labels_and_the_event(weir):
    labels = {"id": "1-2", "level": "low", "tags": ["attack.t1033"], "author": 'A "B" ${c}'}
    [record] = run(weir, [WHOAMI | labels | {"title": "Who ${am} I", "custom": [1]}], [evtx(IMAGE, 5)])
    del record["id"]
    assert record == {
        "rule": "Who ${am} I",
        "time": stamp(5),
        "labels": labels,
        "data": {"event": evtx(IMAGE, 5)},
    }


@pytest.mark.parametrize("form", [evtx, winlogbeat, flat])
def test_a_rule_meets_only_its_log_source(weir, form):
    rules = [
        WHOAMI,
        rule("sysmon", IMAGE, service("sysmon")),
        rule("both", IMAGE, PROCESSES | {"service": "sysmon"}),
        rule("generic", IMAGE, {"category": "process_creation"}),
        rule("windows", IMAGE, {"product": "Windows"}),
        rule("linux", IMAGE, PROCESSES | {"product": "linux"}),
    ]

    def fired(event):
        return titles(run(weir, rules, [event], "--sigma-mapping", form.__name__))

    assert fired(form(IMAGE)) == ["whoami", "sysmon", "both", "generic", "windows"]
    assert fired(form(IMAGE, event_id=7)) == ["sysmon", "windows"]
    assert fired(form(IMAGE, channel="Application")) == ["windows"]
    assert fired(form({"NewProcessName": IMAGE["Image"]}, channel="Security", event_id=4688)) == [
        "whoami",
        "generic",
    ]


def test_evtx_reads_the_forms_that_windows_has(weir):
    guid = "0CCE9217-69AE-11D9-BED3-505054503030"
    rules = [
        rule(
            "classic", {"EventID": 7, "Provider_Name": "some-provider", "Data": "two"}, service("application")
        ),
        rule("cleared", {"Channel": "Security", "SubjectUserName": "ann"}, service("system")),
        rule("spaces", {"NewValue": "x", "SeverityName": "high"}, service("windefend")),
        rule("guid", {"SubcategoryGuid": f"{{{guid}}}"}, service("security")),
    ]
    events = [
        evtx({"Data": {"#text": ["one", "two"]}}, 0, "Application", {"#attributes": {}, "#text": 7}),
        evtx(
            {"LogFileCleared": {"Channel": "Security", "SubjectUserName": "ann"}},
            1,
            "System",
            104,
            "UserData",
        ),
        evtx(
            {"New Value": "x", "Severity Name": "High"}, 2, "Microsoft-Windows-Windows Defender/Operational"
        ),
        evtx({"SubcategoryGuid": guid}, 3, "Security"),
    ]
    assert titles(run(weir, rules, events)) == ["classic", "cleared", "spaces", "guid"]


def test_winlogbeat_reads_unnamed_values_and_user_data(weir):
    rules = [
        rule("data", {"Data": "two"}, service("system")),
        rule("user", {"Who": "ann"}, service("system")),
    ]
    events = [
        winlogbeat({"param1": "one", "param2": "two"}, "System"),
        winlogbeat({"Who": "ann"}, "System", 1, "UserData"),
    ]
    assert titles(run(weir, rules, events, "--sigma-mapping", "winlogbeat")) == ["data", "user"]


MAPPING = """
time: {field: at, format: ms}
fields: {'*': 'data.{}', Image: [exe, data.path], Kind: kind}
logsources:
  - {product: windows, category: process_creation, where: {Kind: exec}}
"""


def test_a_mapping_file_is_chosen_by_a_rule_file_and_the_flag_overrides_it(weir):
    write(weir, "rules/base.yaml", MAPPING)
    write(weir, "rules/site.yaml", "extends: base.yaml\nfields: {Kind: type}\n")
    rules = [WHOAMI, "sigma: {mapping: site.yaml}\n"]
    events = [{"at": 1500, "type": kind, "data": {"path": "\\whoami.exe"}} for kind in ("exec", "open")]
    assert [record["time"] for record in run(weir, rules, events)] == ["1970-01-01T00:00:01.5Z"]
    assert run(weir, rules, events, "--sigma-mapping", "rules/base.yaml") == []


@pytest.mark.parametrize("setting", ["correlation_time: at", "bare_guids: true", "omits_empty: true"])
def test_any_mapping_among_the_rules_is_passed_over(weir, setting):
    write(weir, "rules/m.yaml", f"time: at\n{setting}\n")
    write(weir, "rules/r.yml", documents(WHOAMI))
    result = weir("check", "rules")
    assert (result.returncode, result.stderr) == (0, "")


def test_a_mapping_given_as_rules_is_told_apart(weir):
    result = weir("check", write(weir, "m.yaml", MAPPING))
    assert (result.returncode, result.stderr.count("error:")) == (2, 1)
    assert "this is a Sigma mapping" in result.stderr
    assert "--sigma-mapping" in result.stderr


def test_settings_mixed_with_a_mapping_are_left_out_with_a_warning(weir):
    result = weir(
        "check", write(weir, "r.yml", documents(WHOAMI, "sigma: {mapping: flat}\nfields: {a: b}\n"))
    )
    assert result.returncode == 0
    assert "neither weir's nor Sigma" in result.stderr


@pytest.mark.parametrize(
    ("path", "field", "data"),
    [
        ("data.{}.*", "User", {"User": {"x": "bob"}}),
        ("data.{}.*", "U", {"U": {"x": "bob"}}),
        ("data.{}.*.name", "User", {"User": [{"name": "bob"}]}),
        ("data.{}.*", "all.User", {"all": [{"User": {"x": "bob"}}]}),
        ("data.*.{}", "User", {"x": {"User": "bob"}}),
    ],
)
def test_a_mapped_path_may_have_both_the_name_and_a_star(weir, path, field, data):
    write(weir, "m.yaml", documents({"unlabelled": True, "fields": {"*": path}}))
    events = [{"data": data}, {"data": {"Other": {"x": "bob"}}}]
    found = run(weir, [rule("bob", {field: "bob"})], events, "--sigma-mapping", "m.yaml")
    assert [record["data"]["event"] for record in found] == events[:1]


@pytest.mark.parametrize(
    ("choice", "mapping", "reason"),
    [
        ("evtz", "", "there is no Sigma mapping `evtz`"),
        ("none.yaml", "", "cannot read"),
        ("m.yaml", "extends: m.yaml", "in a circle"),
        ("m.yaml", "feilds: {}", "did you mean `fields`?"),
        ("m.yaml", "logsources: [{product: x, where: {a|b: 1}}]", "m.yaml:1:35: error: unknown modifier"),
        ("flat}\n---\nsigma: {mapping: evtx", "", "one Sigma mapping"),
    ],
)
def test_a_wrong_mapping_is_refused(weir, choice, mapping, reason):
    write(weir, "m.yaml", mapping)
    assert reason in refusal(weir, WHOAMI, f"sigma: {{mapping: {choice}}}\n")


def test_every_command_takes_the_mapping(weir):
    test = {"name": "t", "input": [flat(IMAGE)], "expect": [{"rule": "whoami"}]}
    write(weir, "r.yml", documents(WHOAMI, {"tests": [test]}))
    write(weir, "in.json", [flat(IMAGE)])
    for command, expected in [
        ("check r.yml", "1 rule, 1 type, 1 test"),
        ("test r.yml", "1 passed"),
        ("explain r.yml", "coalesce(Image, "),
        ("why r.yml in.json --rule whoami", "1 firing"),
    ]:
        assert expected in weir(*command.split(), "--sigma-mapping", "flat").stdout
        assert weir(*command.split(), "--sigma-mapping", "nothing").returncode == 2


def test_the_daemon_takes_the_mapping_from_its_configuration(start):
    daemon = start(documents(WHOAMI), sigma_mapping="flat")
    daemon.send(lines(flat(IMAGE)))
    assert titles(daemon.wait_for_records(1)) == ["whoami"]


def test_the_daemon_takes_the_mapping_from_a_flag(weir, launch):
    write(weir, "r.yml", documents(WHOAMI))
    daemon = launch("--rules", "r.yml", "--tcp", "127.0.0.1:0", "--sigma-mapping", "winlogbeat")
    daemon.send(lines(winlogbeat(IMAGE)))
    assert titles(daemon.wait_for_records(1)) == ["whoami"]


def sigma_filter(rules, condition="not admin", logsource=PROCESSES):
    body = {"rules": rules, "admin": {"User|startswith": "adm_"}, "condition": condition}
    return {"title": "F", "logsource": dict(logsource), "filter": body}


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ([sigma_filter(["1-2"])], "whoami:ann other:ann other:adm_x"),
        ([sigma_filter(["whoami"], "admin")], "other:ann whoami:adm_x other:adm_x"),
        ([sigma_filter("any", logsource={"product": "windows"})], "whoami:ann other:ann"),
        ([sigma_filter(["other", "whoami"]), sigma_filter(["other"], "admin")], "whoami:ann"),
        (
            [sigma_filter(["whoami", "gone"], logsource={"product": "linux"})],
            "whoami:ann other:ann whoami:adm_x other:adm_x",
        ),
    ],
)
def test_a_filter_is_added_as_written(weir, filters, expected):
    rules = [*filters, WHOAMI | {"id": "1-2"}, rule("other", IMAGE)]
    found = run(weir, rules, [evtx(IMAGE | {"User": user}) for user in ("ann", "adm_x")])
    assert [
        f"{r['rule']}:{r['data']['event']['Event']['EventData']['User']}" for r in found
    ] == expected.split()


def test_titles_may_repeat(weir):
    own = "types: {t: {where: 'true'}}\nrules: [{name: whoami, when: [{match: t}]}]\n"
    assert titles(run(weir, [own, WHOAMI | {"id": "1"}, WHOAMI, WHOAMI], [evtx(IMAGE)])) == ["whoami"] * 4
    assert "whoami (1)" in weir("explain", "rules").stdout


def test_a_repeated_title_takes_the_first_free_number(weir):
    write(weir, "r.yml", documents(*(rule(t, IMAGE) for t in ["a", "a (3)", "a", "a", "a (2)", "a"])))
    network = json.loads(weir("explain", "r.yml", "--format", "json").stdout)
    assert [r["name"] for r in network["rules"]] == ["a", "a (3)", "a (2)", "a (4)", "a (2) (2)", "a (5)"]


def test_a_checkout_loads_and_says_what_is_left_out(weir):
    broken = rule("old", {"a|nothing": 1})
    files = {
        "rules/a.yml": documents(WHOAMI, rule("noisy", IMAGE), rule("linux", IMAGE, {"product": "linux"})),
        "deprecated/b.yml": documents(WHOAMI | {"status": "deprecated"}),
        "unsupported/c.yml": documents(broken | {"status": "unsupported"}),
        "rules-placeholder/d.yml": documents(rule("site", {"User|expand": "%admins%"})),
        "tests/thor.yml": "title: A mapping\nlogsources: {a: {product: windows}}\n",
        "regression_data/info.yml": "id: 1\ndescription: A test\n",
        "site.yml": "sigma: {skip: [noisy]}\n",
    }
    (weir.folder / "sigma").mkdir()
    for name, text in files.items():
        write(weir, f"sigma/{name}", text)
    result = weir("replay", "sigma", write(weir, "in.json", [evtx(IMAGE)]))
    assert (result.returncode, titles(records(result))) == (0, ["whoami"])
    for warning in [
        "deprecated or unsupported",
        "%admins% has no value",
        "neither weir's nor Sigma",
        "1 for linux",
    ]:
        assert warning in result.stderr
    assert titles(records(weir("replay", "sigma/deprecated/b.yml", "in.json"))) == ["whoami"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("title: T\ndetecton: {}\n", "exactly one of `detection`"),
        ("detection: {s: {a: 1}, condition: s}\n", "needs a `title`"),
        ("title: T\naction: global\ndetection: {}\n", "Sigma 1"),
        ("title: T\nlogsource: windows\ndetection: {}\n", "`logsource` must be a map"),
        ("title: T\ndetection: {s: {a: 1}}\n", "needs `condition`"),
        ("title: T\nfilter: {rules: [], s: {a: 1}, condition: s}\n", "names no rule"),
        ("title: T\nfilter: {rules: [whoami], condition: s}\n", "no selection `s`"),
    ],
)
def test_one_wrong_document_refuses_the_rule_set(weir, text, reason):
    assert reason in refusal(weir, WHOAMI, text)


def test_the_examples_in_the_manual_load(weir):
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/sigma.md").read_text(), re.DOTALL)
    [mapping] = [block for block in blocks if "logsources" in block]
    write(
        weir,
        "r.yml",
        documents(*(block for block in blocks if block != mapping), WHOAMI | {"title": "Noisy"}),
    )
    for choice in ("evtx", write(weir, "m.yaml", mapping)):
        result = weir("check", "r.yml", "--sigma-mapping", choice)
        assert result.returncode == 0, result.stderr


@pytest.mark.skipif(not SIGMAHQ.exists(), reason="needs the rules of SigmaHQ")
def test_the_rules_of_sigmahq_load_and_match_their_regression_events(weir):
    tests = [json.loads(line) for line in (SIGMAHQ / "regression/index.jsonl").read_text().splitlines()]
    result = weir("replay", SIGMAHQ / "rules", *(SIGMAHQ / test["events"] for test in tests))
    assert (result.returncode, len(tests)) == (0, 122)
    assert "no object had" not in result.stderr
    assert re.search(r"Of 3,131 rules, \d+ fired and 0 had errors", result.stderr)
    found = records(result)
    for test in tests:
        wanted = yaml.safe_load((SIGMAHQ / test["rule"]).read_text())
        events = json.loads("[" + re.sub(r"(?m)^}\s*{", "},{", (SIGMAHQ / test["events"]).read_text()) + "]")
        matched = [r["data"]["event"] for r in found if r["labels"]["id"] == wanted["id"]]
        assert sum(event in matched for event in events) >= test["at_least"], test["rule"]


def test_a_correlation_goes_on_after_a_restart_with_a_changed_mapping(weir, start):
    twice = {"type": "event_count", "rules": ["whoami"], "timespan": "1h", "condition": {"gte": 2}}
    rules = documents(WHOAMI, {"title": "twice", "correlation": twice, "generate": True})
    for field, expected in [("exe", ["whoami"]), ("path", ["whoami", "twice"])]:
        write(weir, "m.yaml", f"unlabelled: true\nfields: {{Image: {field}}}\n")
        daemon = start(rules, sigma_mapping="m.yaml")
        daemon.send(lines({field: IMAGE["Image"]}))
        daemon.wait_for_records(1)
        assert titles(daemon.stop()) == expected

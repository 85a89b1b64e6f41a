"""`weir test` and `weir check`."""

import gzip
from xml.etree import ElementTree

import pytest
import yaml
from conftest import ROOT
from replaying import ECHO, write


def with_test(value, expected):
    return ECHO + f"tests:\n  - {{name: one, input: [{{ts: 60, n: {value}}}], expect: {expected}}}\n"


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_the_cases_of_the_language(weir, workers):
    folder = ROOT / "tests/cases"
    count = sum(len(yaml.safe_load(path.read_text())["tests"]) for path in folder.glob("*.yaml"))
    result = weir("test", folder, "--workers", workers)
    assert result.stdout.endswith(f"\n{count} passed, 0 failed\n"), result.stdout
    assert result.returncode == 0


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("1", "[{}]"),
        ("1", "[{time: 60, cleared: false}]"),
        ("1", "[{time: '1970-01-01 01:01:00+0100'}]"),
        ("1.0", "[{data: {n: 1}}]"),
        ("0.33333333333", "[{data: {n: 0.333333333}}]"),
        ("{a: 1, b: [2]}", "[{data: {n: {b: [2], a: 1}}}]"),
    ],
)
def test_what_passes(weir, value, expected):
    result = weir("test", write(weir, "rules.yaml", with_test(value, expected)))
    assert (result.returncode, result.stdout) == (0, "ok    rules.yaml:10: one\n1 passed, 0 failed\n")


@pytest.mark.parametrize(
    ("value", "expected", "told"),
    [
        ("1", "[]", "record 1 was not expected"),
        ("1", "[{}, {rule: echo}]", 'record 2 is missing: {"rule":"echo"}'),
        ("1", "[{time: 61}]", 'time: expected "1970-01-01T00:01:01Z", got "1970-01-01T00:01:00Z"'),
        ("1", "[{time: soon}]", 'time: expected "soon"'),
        ("1", "[{cleared: true}]", "cleared: expected true, got nothing"),
        ("1", "[{data: {}}]", "data.n: expected nothing, got 1"),
        ("'7'", "[{data: {n: 7}}]", 'data.n: expected 7, got "7"'),
        ("10000000001", "[{data: {n: 10000000000}}]", "got 10000000001"),
        ("[0.33333333333]", "[{data: {n: [0.33333333]}}]", "data.n[0]: expected 0.33333333,"),
    ],
)
def test_what_fails(weir, value, expected, told):
    result = weir("test", write(weir, "rules.yaml", with_test(value, expected)))
    assert result.returncode == 1
    assert told in result.stdout
    assert result.stdout.endswith("0 passed, 1 failed\n")


def test_a_folder_with_an_input_file_and_tests_kept_apart(weir):
    write(weir, "rules/echo.yaml", ECHO)
    write(weir, "rules/in.gz", gzip.compress(b'[{"ts": 2, "n": 2}, {"ts": 1, "n": 1}]'))
    write(weir, "rules/tests.yml", "tests: [{name: one, input: in.gz, expect: [{time: 1}, {time: 2}]}]")
    result = weir("test", "rules")
    assert (result.returncode, result.stdout) == (0, "ok    rules/tests.yml:1: one\n1 passed, 0 failed\n")


def test_running_no_test_is_not_success(weir):
    result = weir("test", write(weir, "rules.yaml", ECHO))
    assert (result.returncode, result.stdout) == (1, "0 passed, 0 failed\n")


def test_junit_has_every_outcome_and_a_broken_file_stops_no_other(weir):
    write(weir, "rules/a.yaml", with_test(1, "[{}]").replace("match: any", "match: nothing"))
    write(weir, "rules/b.yaml", with_test("'</failure>&'", "[]").replace("name: one", 'name: "<\\"\\e&>"'))
    write(weir, "rules/c.yaml", with_test(1, "[{}]"))
    result = weir("test", "rules", "--junit", "report.xml")
    assert result.returncode == 2
    assert result.stdout.endswith("1 passed, 2 failed\n")
    suites = ElementTree.parse(weir.folder / "report.xml").getroot()
    assert [suite.get("failures") for suite in suites] == ["1", "1", "0"]
    assert suites[1][0].get("name") == '<"\\x1b&>'
    assert "</failure>&" in suites[1][0].find("failure").text


@pytest.mark.parametrize("command", ["test", "check"])
def test_errors_in_tests_have_positions(weir, command):
    tests = """tests:
  - name: a
    input: missing.json
    advance: soon
    expect: [{dta: 1}]
  - name: b
"""
    result = weir(command, write(weir, "rules.yaml", ECHO + tests))
    assert result.returncode == 2
    for place in "11:12", "12:14", "13:15", "14:5":
        assert f"rules.yaml:{place}: error" in result.stderr


def test_check_reports_rules_and_tests_together_and_each_error_once(weir):
    result = weir("check", write(weir, "rules.yaml", with_test(1, "[7]").replace("match: any", "match: eny")))
    assert (result.returncode, result.stderr.count(": error")) == (2, 2)
    result = weir("check", write(weir, "rules.yaml", ECHO + "time: again\n"))
    assert (result.returncode, result.stderr.count(": error")) == (2, 1)


def test_check_passes_with_warnings(weir):
    unmade = with_test(1, "[]").replace("{where: 'true'}", "{}")
    result = weir("check", write(weir, "rules.yaml", unmade))
    assert (result.returncode, result.stdout) == (
        0,
        "rules.yaml: ok (1 rule, 1 type, 1 test), with 1 warning\n",
    )
    assert ": warning: " in result.stderr


def test_check_tells_a_configuration_from_rules(weir):
    config = write(
        weir, "weir.yaml", "rules: [rules.yaml]\nsources: {in: {type: tcp, listen: '127.0.0.1:0'}}\n"
    )
    write(weir, "rules.yaml", ECHO)
    assert "ok (a configuration" in weir("check", config).stdout
    write(weir, "rules.yaml", ECHO.replace("match: any", "match: eny"))
    result = weir("check", config)
    assert result.returncode == 2
    assert "rules.yaml:7:" in result.stderr

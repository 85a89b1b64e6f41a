"""`weir explain`, and through it which nodes are shared and how rules are split."""

import json
import re

import pytest
from conftest import ROOT

TYPES = """
time: ts
types:
  login:   {where: kind == 'login'}
  pay:     {where: kind == 'pay'}
  account: {where: kind == 'account', key: [id]}
  config:  {where: kind == 'config', key: []}
  total:   {key: [user]}
  alert:   {}
rules:
"""


@pytest.fixture
def explain(weir, tmp_path):
    def explain(*rules, format="json"):
        text = "".join(f"  - {{name: r{i}, {rule}}}\n" for i, rule in enumerate(rules))
        (tmp_path / "rules.yaml").write_text(TYPES + text)
        result = weir("explain", "rules.yaml", "--format", format)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout) if format == "json" else result.stdout

    return explain


def nodes(network, kind):
    return [node for node in network["nodes"] if node["kind"] == kind]


def test_rules_that_start_alike_share_their_nodes(explain):
    start = "{match: pay, where: amount > 5, as: p}, {match: account, where: id == p.user, as: a}"
    network = explain(f"when: [{start}]", f"when: [{start}, {{not: account, where: id == p.shop}}]")
    assert [node["rules"] for node in nodes(network, "trigger")] == [["r0", "r1"]]
    assert [node["rules"] for node in nodes(network, "match")] == [["r0", "r1"]]


def test_a_like_second_condition_shares_its_memory_but_not_its_node(explain):
    second = "{match: login, where: user == p.user, last: 1m}"
    network = explain(*(f"when: [{{match: pay, where: amount > {n}, as: p}}, {second}]" for n in (1, 2)))
    assert len(nodes(network, "match")) == 2
    [memory] = nodes(network, "memory")
    assert (memory["index"], memory["retention"]) == ("hashed on user", "for 1m")


def test_alerts_from_many_rules_are_counted_on_every_worker_under_two_keys(explain):
    detect = "when: [{{match: login, where: port == {}, as: l}}], "
    detect += "then: [{{insert: alert, set: {{u: l.user, h: l.host}}}}]"
    count = (
        "when: [{{aggregate: alert, by: [{}], last: 5m, compute: {{n: count()}}, as: g}}, {{test: g.n > 3}}]"
    )
    network = explain(*map(detect.format, range(300)), count.format("u"), count.format("h"))
    assert all(rule["split"] for rule in network["rules"])
    assert [rule["stage"] for rule in network["rules"]] == [1] * 300 + [2, 2]
    assert not any(node["scans"] for node in network["nodes"])


@pytest.mark.parametrize("key", ["user", "shop"])
def test_a_group_takes_the_key_that_its_last_rule_needs(explain, key):
    rule = "group: g, when: [{{match: pay, as: p}}, {{not: login, where: {}, last: 1m}}]"
    either = rule.format("user == p.user && shop == p.shop")
    network = explain(either, either, rule.format(f"{key} == p.{key}"))
    assert all(rule["split"] for rule in network["rules"])
    assert {node["placement"] for node in nodes(network, "memory")} == {f"split by {key}"}


def test_a_type_without_the_key_is_copied(explain):
    network = explain("when: [{match: pay, as: p}, {match: config}, {match: account, where: id == p.user}]")
    placements = {node["label"]: node["placement"] for node in nodes(network, "memory")}
    assert placements == {"config": "copied to every worker", "account": "split by id"}


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        (["when: [{aggregate: pay, last: 1m, compute: {n: count()}}]"], "no key"),
        (["when: [{match: pay}, {not: login, last: 1m}]"], "no key in common"),
        (["when: [{match: pay}], suppress: {by: [], for: 1m}"], "`suppress` is not by its key"),
        (
            [
                "when: [{match: pay, as: p}], then: [{insert: total, set: {user: p.user, n: 1}}]",
                "when: [{aggregate: total, compute: {n: sum(n)}}]",
            ],
            "beside rule 'r1'",
        ),
    ],
)
def test_what_cannot_be_split_says_why(explain, rules, reason):
    rule = explain(*rules)["rules"][0]
    assert not rule["split"]
    assert reason in rule["workers"]


def test_scans_are_marked(explain):
    rule = "when: [{match: pay, as: p}, "
    rule += "{aggregate: pay, where: user == p.user%s, last: 1m, compute: {n: count()}}]"
    assert "SCAN" not in explain(rule % "", format="text")
    assert "SCAN: amount > p.amount is tried on every stored fact" in explain(
        rule % " && amount > p.amount", format="text"
    )


@pytest.mark.parametrize(
    ("format", "label"), [("dot", r'\[label="(?:[^"\\]|\\.)*"'), ("mermaid", r'\[\(?"[^"]*"\)?\]')]
)
def test_graphs_quote_their_labels(explain, format, label):
    graph = explain(r"""when: [{match: pay, where: "note == 'a\"]; <b> \\'"}]""", format=format)
    declarations = [line for line in graph.splitlines() if re.match(r" +n\d+ ?\[", line)]
    assert len(declarations) == len(explain("when: [{match: pay, where: note == 'a'}]")["nodes"])
    assert all(re.fullmatch(rf" +n\d+ ?{label}(\];)?", line) for line in declarations)


@pytest.mark.parametrize("path", sorted((ROOT / "tests/cases").glob("*.yaml")), ids=lambda path: path.name)
def test_every_case_is_explained(weir, path):
    network = json.loads(weir("explain", path, "--format", "json").stdout)
    assert [node["label"] for node in nodes(network, "terminal")] == [
        rule["name"] for rule in network["rules"]
    ]

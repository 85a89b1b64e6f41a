"""What `weir check` says about Kafka settings, and about rules that partitions would break."""

import json

import pytest
from conftest import ROOT

TYPES = """
time: ts
types:
  login: {where: kind == 'login'}
  logout: {where: kind == 'logout'}
  profile: {where: kind == 'profile', key: [user]}
  device: {where: kind == 'device', key: [device]}
  account: {key: [account]}
  note: {}
  total: {key: [who]}
  vip: {key: [account]}
rules:
"""
LOGINS = {"type": "kafka", "topic": "logins", "key": "user"}
ACCOUNTS = {"type": "kafka", "topic": "accounts", "broadcast": True, "entity": "account"}
LOGIN = "{match: login, as: l}"
NOTED = "when: [{match: note, as: n}, {exists: login, where: user == n.who, last: 1m}]"
TOTALLED = f"when: [{LOGIN}, {{match: total, where: who == l.user}}]"
VIPS = "when: [{match: account, as: a}], then: [{derive: vip, set: {account: a.account}}]"


@pytest.fixture
def check(weir):
    def check(rules=(f"when: [{LOGIN}]",), sources=None, kafka=None, **settings):
        if not isinstance(rules, str):
            rules = TYPES + "".join(f"  - {{name: r{i}, {rule}}}\n" for i, rule in enumerate(rules))
        (weir.folder / "rules.yaml").write_text(rules)
        config = {
            "rules": ["rules.yaml"],
            "kafka": {"brokers": "127.0.0.1:9", "group": "g", **(kafka or {})},
            "sources": sources or {"logins": LOGINS, "accounts": ACCOUNTS},
            **settings,
        }
        (weir.folder / "weir.yaml").write_text(json.dumps(config, indent=1))
        return weir("check", "weir.yaml")

    return check


def refusal(result):
    assert result.returncode == 2, result.stdout + result.stderr
    return result.stderr


@pytest.mark.parametrize(
    "rules",
    [
        [f"when: [{LOGIN}]"],
        [f"when: [{LOGIN}, {{not: logout, where: user == l.user && ip == l.ip, next: 1m}}]"],
        [f"when: [{LOGIN}, {{match: account, where: account == l.other}}]"],
        [f"when: [{LOGIN}, {{match: profile, where: user == l.user}}]"],
        [f"when: [{LOGIN}], suppress: {{by: [l.ip, l.user], for: 1m}}"],
        [
            f"when: [{LOGIN}], group: g",
            f"when: [{LOGIN}, {{match: profile, where: user == l.user}}], group: g",
        ],
        ["when: [{aggregate: login, by: [ip, user], every: 1m, compute: {n: count()}}]"],
        ["when: [{match: profile, as: p}, {not: login, where: user == p.user, last: 1h}]"],
        [f"when: [{LOGIN}], then: [{{insert: note, set: {{who: l.ip}}}}]", "when: [{match: note}]"],
        [f"when: [{LOGIN}], then: [{{insert: note, set: {{who: l.user}}}}]", NOTED],
        [f"when: [{LOGIN}], then: [{{insert: total, set: {{who: l.user, n: old.n}}}}]", TOTALLED],
        [VIPS, f"when: [{LOGIN}, {{exists: vip, where: account == l.other}}]"],
    ],
)
def test_rules_that_stay_within_a_partition_are_accepted(check, rules):
    result = check(rules)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([f"when: [{LOGIN}, {{exists: logout, where: ip == l.ip, last: 1m}}]"], "by `ip`, but 'login' is"),
        ([f"when: [{LOGIN}, {{exists: logout, where: user == l.boss, last: 1m}}]"], "by `boss`"),
        ([f"when: [{LOGIN}, {{exists: logout, where: user in l.user, last: 1m}}]"], "cannot be divided"),
        ([f"when: [{LOGIN}, {{exists: logout, last: 1m}}]"], "cannot be divided"),
        (
            [f"when: [{LOGIN}, {{not: logout, where: user == l.user, next: 1m, until: {{match: login}}}}]"],
            "needs its facts",
        ),
        ([f"when: [{LOGIN}], suppress: {{by: [l.ip], for: 1m}}"], "by `ip`"),
        (["when: [{aggregate: login, every: 1m, compute: {n: count()}}]"], "cannot be divided"),
        (["when: [{not: login, last: 1m}]"], "cannot be divided"),
        ([f"when: [{LOGIN}, {{match: device, where: user == l.user}}]"], "not in the key of 'device'"),
        (["when: [{match: account}]"], "in every partition"),
        (["when: [{match: account, as: a}, {not: login, where: user == a.account, last: 1h}]"], "in every"),
        ([VIPS, "when: [{match: vip}]"], "in every partition"),
        ([f"when: [{LOGIN}], then: [{{insert: account, set: {{account: l.user}}}}]"], "only one copy"),
        ([f"when: [{LOGIN}], then: [{{insert: note, set: {{who: l.ip}}}}]", NOTED], "rules write 'note'"),
        (
            [
                f"when: [{LOGIN}], then: [{{insert: total, set: {{who: l.user}}}}]",
                f"when: [{LOGIN}], then: [{{insert: total, set: {{who: l.ip}}}}]",
                TOTALLED,
            ],
            "rules write 'total'",
        ),
    ],
)
def test_a_rule_that_needs_other_partitions_is_refused(check, rules, message):
    errors = refusal(check(rules))
    assert f"rules.yaml:{TYPES.count(chr(10)) + len(rules)}:1: error: rule 'r{len(rules) - 1}'" in errors
    assert message in errors


def test_the_refusal_shows_how_to_rekey(check):
    errors = refusal(check([f"when: [{LOGIN}, {{exists: login, where: ip == l.ip, last: 1m}}]"]))
    assert "{type: kafka, topic: by-ip, value: data.event, key: data.event.ip}" in errors
    assert "{type: kafka, topic: by-ip, key: ip}" in errors


def test_topics_with_different_keys_must_say_what_they_carry(check):
    rules = [f"when: [{LOGIN}, {{not: logout, where: who == l.user, next: 1m}}]"]
    logouts = {"type": "kafka", "topic": "logouts", "key": "who"}
    assert "give each source its 'types'" in refusal(check(rules, {"a": LOGINS, "b": logouts}))
    assert check(rules, {"a": LOGINS, "b": {**logouts, "types": ["logout"]}}).returncode == 0


@pytest.mark.parametrize(("name", "key"), [("threshold", "user"), ("sequence", "user"), ("absence", "order")])
def test_a_workload_needs_its_own_key(check, name, key):
    rules = (ROOT / f"bench/rules/{name}.yaml").read_text()
    assert check(rules, {"a": {**LOGINS, "key": key}}).returncode == 0
    assert f"by `{key}`" in refusal(check(rules, {"a": {**LOGINS, "key": "id"}}))
    assert "names no 'key'" in refusal(check(rules, {"a": {"type": "kafka", "topic": "t"}}))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sources": {"a": LOGINS, "b": {"type": "tcp", "listen": 0}}}, "cannot go with source 'b'"),
        ({"sources": {"a": ACCOUNTS}}, "that is not broadcast"),
        ({"sources": {"a": LOGINS, "b": LOGINS}}, "another source reads this topic"),
        ({"sources": {"a": LOGINS, "b": {**ACCOUNTS, "entity": "login"}}}, "a type that has a 'key'"),
        ({"sources": {"a": {**LOGINS, "types": ["logon"]}}}, "'logon', which is no type"),
        ({"sources": {"a": {**LOGINS, "topic": "a b"}}}, "letters, digits"),
        ({"sinks": {"a": {"type": "kafka", "topic": "t", "key": "user"}}}, "such as rule or data.user"),
        ({"kafka": {"brokers": "kafka://me:hunter2@a"}}, "hosts and ports"),
        ({"kafka": {"timeout": "10ms"}}, "from 1s to 5m"),
        ({"kafka": {"options": {"isolation.level": "read_uncommitted"}}}, "weir sets 'isolation.level'"),
        ({"kafka": {"options": {"no.such": 1}}}, "no property 'no.such'"),
        ({"kafka": {"options": {"linger.ms": "hunter2"}}}, "refuses this value of 'linger.ms'"),
        (
            {"kafka": {"sasl": {"mechanism": "SCRAM-SHA-512", "username": "u", "password": "hunter2"}}},
            "SCRAM needs librdkafka 2.6.1",
        ),
    ],
)
def test_wrong_settings_are_explained(check, settings, message):
    (line,) = (line for line in refusal(check(**settings)).splitlines() if message in line)
    assert line.startswith("weir.yaml:") and "hunter2" not in line

"""One instance that reads topics: what it takes in, its clock, and its settings."""

import json
import socket
import time

import pytest
import yaml
from cluster import ONE_BY_ONE
from e2e.conftest import ROOT
from harness.broker import PASSWORD, USERNAME
from running_daemon import ECHO_RULES, numbers_of
from test_sink import login

UNPAID = """
time: ts
types:
  order: {where: kind == 'order'}
  payment: {where: kind == 'payment'}
rules:
  - name: unpaid
    when: [{match: order, as: o}, {not: payment, where: n == o.n, next: 1s}]
    then: [{emit: {n: o.n}}]
"""
ENRICH = """
time: ts
types:
  account: {key: [account], delete: tombstone}
  payment: {where: kind == 'payment'}
rules:
  - name: known
    when: [{match: payment, as: p}, {match: account, where: account == p.to, as: a}]
    then: [{emit: {n: p.n, tier: a.tier}}]
"""
EPOCH = 1_700_000_000


def test_messages_in_any_layout_over_sasl_and_tls(kafka, broker, certificates):
    topic, out = kafka.topic("in"), kafka.topic("out")
    good = [b'{"n":0}', b'{"n":1}\r\n', b'{\n  "n": 2\n}', b'[{"n":3},{"n":4}]', b'{"n":5}\n{"n":6}\n']
    kafka.send(topic, [*good, b"", b'{"n":', None, b"\x00\xff", b'\xef\xbb\xbf{"n":7}'])
    kafka.send(topic, [b' [{"n":8}]', b'\xef\xbb\xbf{\n"n":9}'])
    settings = login(broker, certificates)
    daemon = kafka.start(ECHO_RULES, {"in": {"topic": topic}}, {"out": {"topic": out}}, settings)
    assert numbers_of(kafka.reader(out).wait_for(10)) == list(range(10))
    daemon.wait_for_metric("weir_records_total", 10, sink="out")
    daemon.wait_for_metric("weir_rejects_total", 3, source="in")
    assert (daemon.metric("weir_objects_total"), daemon.metric("weir_firings_total")) == (13, 10)
    daemon.wait_for(lambda: daemon.metric("weir_kafka_lag_messages") == 0)
    assert settings["sasl"]["password"] not in daemon.log() + daemon.request("/metrics")[1]
    daemon.stop()
    assert [(reject["sender"], reject["line"]) for reject in daemon.rejects()] == [
        (f"{topic}[0]", offset) for offset in (6, 7, 8)
    ]
    assert kafka.committed(topic) == [12]


def test_rejects_have_their_offsets_after_gaps_and_lists(kafka):
    topic = kafka.topic("in")
    writer = kafka.transactional_producer()
    for messages in [b"{}", b"1", b"{}"], [b"[]", b"[{},2,{}]", b"3", b"{}"], [b"4"]:
        writer.begin_transaction()
        for message in messages:
            writer.produce(topic, message)
        writer.commit_transaction()  # Its marker takes an offset.
    daemon = kafka.start(ECHO_RULES, {"in": {"topic": topic}})
    daemon.wait_for_metric("weir_rejects_total", 4, source="in")
    daemon.stop()
    assert [reject["line"] for reject in daemon.rejects()] == [1, 5, 6, 9]


def test_an_aborted_transaction_is_not_input(kafka):
    topic = kafka.topic("in")
    writer = kafka.transactional_producer()
    for n, end in (1, writer.abort_transaction), (2, writer.commit_transaction):
        writer.begin_transaction()
        writer.produce(topic, json.dumps({"n": n}))
        writer.flush()
        end()
    assert numbers_of(kafka.start(ECHO_RULES, {"in": {"topic": topic}}).wait_for_records(1)) == [2]


def test_a_new_group_can_start_at_the_end(kafka):
    topic = kafka.topic("in")
    kafka.send(topic, [{"n": 1}])
    sources = {"in": {"topic": topic, "start": "latest"}}
    kafka.start(ECHO_RULES, sources).stop()
    kafka.send(topic, [{"n": 2}])
    assert numbers_of(kafka.start(ECHO_RULES, sources).wait_for_records(1)) == [2]


def test_a_partition_that_is_catching_up_is_never_quiet(kafka):
    """The payments are minutes behind the orders, and cannot be read for far longer than `idle`."""
    orders, payments = kafka.topic("orders"), kafka.topic("payments")
    count = 16
    kafka.send(orders, [{"kind": "order", "n": n, "ts": EPOCH + 100 * n} for n in range(count + 1)])
    writer = kafka.transactional_producer()
    writer.begin_transaction()
    for n in range(count):
        writer.produce(payments, json.dumps({"kind": "payment", "n": n, "ts": EPOCH + 100 * n + 0.5}))
    writer.flush()

    settings = {"key": "n", "idle": "50ms", "reorder": 0}
    daemon = kafka.start(UNPAID, {"o": {"topic": orders, **settings}, "p": {"topic": payments, **settings}})
    daemon.wait_for_metric("weir_objects_total", count + 1)
    time.sleep(2.5)  # What must not happen would have by now.
    assert daemon.metric("weir_firings_total") == 0
    writer.commit_transaction()
    # Once both are read to their ends they are quiet, and the clock runs on.
    assert numbers_of(daemon.wait_for_records(1)) == [count]
    daemon.wait_for_metric("weir_firings_total", 1)
    assert daemon.metric("weir_late_objects_total") == 0


def test_a_quiet_partition_moves_on_while_commits_are_slow(kafka):
    """Partition 1 keeps the instance committing, and each of its records takes a request of its own."""
    topic, out = kafka.topic("in", 2), kafka.topic("out")
    rules = UNPAID + "  - {name: busy, when: [{match: payment}], then: [{emit: {}, to: [out]}]}"
    rules = rules.replace("{emit: {n: o.n}}", "{emit: {n: o.n}, to: [copy]}")
    sinks = {"out": {"topic": out}, "copy": {"type": "stdout"}}
    slowly = {"options": ONE_BY_ONE, "timeout": "1m"}
    daemon = kafka.start(rules, {"in": {"topic": topic, "key": "n", "reorder": 0}}, sinks, slowly)
    size = 500

    def commit_slowly():
        nonlocal size
        commits = daemon.metric("weir_kafka_commits_total")
        kafka.send(topic, [{"kind": "payment", "n": 0, "ts": time.time()}] * size, partition=1)
        daemon.wait_for_metric("weir_kafka_commits_total", commits + 1)
        is_slow = daemon.metric("weir_kafka_commit_seconds") > 0.6
        size *= 1 if is_slow else 2
        return is_slow

    daemon.wait_for(commit_slowly)
    kafka.send(topic, [{"kind": "order", "n": 1, "ts": EPOCH}], partition=0)
    daemon.wait_for(lambda: commit_slowly() and daemon.records())


def test_a_long_backlog_beside_a_short_one_is_not_late(kafka):
    orders, payments = kafka.topic("orders"), kafka.topic("payments")
    count = 60_000
    kafka.send(orders, [{"kind": "order", "n": n, "ts": EPOCH + n} for n in range(0, count + 1, 1000)])
    kafka.send(payments, ({"kind": "payment", "n": n, "ts": EPOCH + n + 0.5} for n in range(count)))
    settings = {"key": "n", "idle": "1ms", "reorder": 0}
    slowly = {"options": {"max.partition.fetch.bytes": 1000, "queued.min.messages": 5000}}
    sources = {"o": {"topic": orders, **settings}, "p": {"topic": payments, **settings}}
    daemon = kafka.start(UNPAID, sources, kafka=slowly)
    assert numbers_of(daemon.wait_for_records(1)) == [count]
    daemon.wait_for_metric("weir_firings_total", 1)
    assert daemon.metric("weir_late_objects_total") == 0


def test_with_idle_never_the_order_of_fetches_changes_nothing(kafka):
    """With equal times in both topics, and objects that come too late. The first to come is large enough to
    be paused."""
    pad = "x" * 3000
    events = {
        kind: [
            *(
                {"kind": kind, "n": n, "ts": EPOCH + n // 3 - (n % step == 0) * 2, "pad": pad}
                for n in range(3000)
            ),
            {"ts": EPOCH + 5000},
        ]
        for kind, step in (("order", 7), ("payment", 11))
    }
    topics = {kind: f"{kafka.prefix}-{kind}" for kind in events}
    sources = {kind: {"topic": topics[kind], "key": "n", "idle": "never", "reorder": 0} for kind in events}
    outputs = []
    for first, second in ("order", "payment"), ("payment", "order"):
        for kind in events:
            kafka.topic(kind)
        daemon = kafka.start(UNPAID, sources, kafka={"group": f"{kafka.group}-{first}"})
        kafka.send(topics[first], events[first])
        daemon.wait_for_metric("weir_kafka_lag_messages", 3000)
        kafka.send(topics[second], events[second])
        daemon.wait_for_metric("weir_objects_total", 6002)
        assert daemon.metric("weir_late_objects_total") > 100
        outputs.append(daemon.stop())
        kafka.delete(*topics.values())
    assert len(outputs[0]) > 100 and outputs[0] == outputs[1]


def test_a_broadcast_topic_is_loaded_first_and_then_followed(kafka):
    accounts, payments = kafka.topic("accounts", 3), kafka.topic("payments", 2)
    count = 30_000

    def pay(n, to):
        kafka.send(payments, [{"kind": "payment", "n": n, "to": to, "ts": EPOCH + n}], partition=n % 2)

    pay(0, count - 1)
    pay(1, count - 2)
    kafka.send(accounts, ({"account": n, "tier": "basic"} for n in range(count)), "account")
    sources = {
        "a": {"topic": accounts, "broadcast": True, "entity": "account", "key": "account"},
        "p": {"topic": payments, "reorder": 0},
    }
    daemon = kafka.start(ENRICH, sources)
    assert sorted(numbers_of(daemon.wait_for_records(2))) == [0, 1]
    daemon.stop()

    kafka.send(accounts, [b"{broken"], partition=1)
    kafka.producer.produce(accounts, None, "7")
    daemon = kafka.start(ENRICH, sources)
    kafka.send(accounts, [{"account": 8, "tier": "gold"}], "account")
    daemon.wait_for_metric("weir_objects_total", 2 * 3, source="a")
    for n, to in (2, 7), (3, 7), (4, 8), (5, 9):
        pay(n, to)
    records = daemon.wait_for_records(2)
    assert sorted((r["data"]["n"], r["data"]["tier"]) for r in records) == [(4, "gold"), (5, "basic")]
    assert daemon.metric("weir_objects_total", source="a") == 2 * 3
    daemon.stop()
    (broken,) = (m for m in kafka.read_all(accounts).messages if m.value() == b"{broken")
    assert {(r["sender"], r["line"]) for r in daemon.rejects()} == {(f"{accounts}[1]", broken.offset())}


def test_every_unit_has_a_table_and_a_reload_renews_it(kafka, tmp_path):
    payments = kafka.topic("payments", 2)
    table = tmp_path / "accounts.csv"
    sources = {"a": {"type": "table", "path": str(table), "entity": "account"}, "p": {"topic": payments}}
    daemon = None
    for n, tier in enumerate(["basic", "gold"]):
        table.write_text(f"account,tier\nann,{tier}\n")
        daemon = daemon or kafka.start(ENRICH, sources)
        assert daemon.request("/-/reload", "POST")[0] == 200
        for partition in 0, 1:
            kafka.send(payments, [{"kind": "payment", "to": "ann", "ts": time.time()}], partition=partition)
        assert [r["data"]["tier"] for r in daemon.wait_for_records(2 * n + 2)[-2:]] == [tier, tier]


def test_a_reload_reports_the_tables_that_it_loads(kafka, tmp_path):
    table = tmp_path / "accounts.csv"
    table.write_text("account,tier\nann,basic\n")
    sources = {
        "a": {"type": "table", "path": str(table), "entity": "account"},
        "p": {"topic": kafka.topic("payments", 2)},
    }
    daemon = kafka.start(ENRICH, sources)
    table.write_text("account,tier\nann,gold\n")
    assert "tables loaded: 1\n" in daemon.reload()
    assert daemon.metric("weir_reload_pause_seconds") > 0
    assert "tables loaded" not in daemon.reload()
    assert daemon.metric("weir_reload_pause_seconds") == 0


@pytest.mark.parametrize("key", ["[shop]", "[shop, town]"], ids=["in place", "with a topic to read again"])
def test_a_table_too_large_for_a_unit_fails_the_reload_and_changes_nothing(kafka, tmp_path, key):
    payments, table = kafka.topic("payments", 4), tmp_path / "accounts.csv"
    table.write_text("account,tier\nann,basic\n")
    sources = {
        "a": {"type": "table", "path": str(table), "entity": "account"},
        "s": {"topic": kafka.topic("shops"), "broadcast": True, "entity": "shop"},
        "p": {"topic": payments, "reorder": 0},
    }
    rules = ENRICH.replace("types:\n", "types:\n  shop: {key: [shop]}\n")
    daemon = kafka.start(rules, sources, limits={"memory": "8MiB"})

    def pay(n):
        kafka.send(payments, [{"kind": "payment", "n": n, "to": "ann", "ts": time.time()}], partition=0)
        # Going back to a checkpoint may repeat an earlier record.
        found = daemon.wait_for(lambda: [r for r in daemon.records() if r["data"]["n"] == n])
        return {(record["rule"], record["data"]["tier"]) for record in found}

    assert pay(1) == {("known", "basic")}
    table.write_text("account,tier\nann,gold\n" + "".join(f"a{n},{'x' * 1000}\n" for n in range(5000)))
    changed = rules.replace("name: known", "name: new").replace("[shop]", key)
    assert "source 'a': the table does not fit" in daemon.reload(changed, status=500)
    assert pay(2) == {("known", "basic")}
    table.write_text("account,tier\nann,gold\n")
    daemon.reload()
    assert pay(3) == {("new", "gold")}


def test_a_new_rule_does_not_meet_the_old_table(kafka, tmp_path):
    topic, table = kafka.topic("users"), tmp_path / "permits.csv"
    table.write_text("name\nann\n")
    sources = {
        "p": {"type": "table", "path": str(table), "entity": "permit"},
        "u": {"topic": topic, "key": "user"},
    }
    rules = """
types: {user: {where: user != null, key: [user]}, permit: {key: [name]}}
rules:
  - name: NAME
    when: [{match: user, as: u}, {not: permit, where: name == u.user}]
    then: [{emit: {n: u.user}}]"""
    daemon = kafka.start(rules.replace("NAME", "old"), sources)
    kafka.send(topic, [{"user": "ann"}, {"user": "bob"}], "user")
    daemon.wait_for_records(1)
    table.write_text("name\nbob\n")
    daemon.reload(rules.replace("NAME", "new"))
    assert [record["data"]["n"] for record in daemon.wait_for_records(2)] == ["bob", "ann"]


def test_the_rekeying_that_a_refusal_shows_works(kafka):
    logins, by_ip = kafka.topic("logins", 3), kafka.topic("by-ip", 2)
    types = "time: ts\ntypes: {login: {where: user != null}}\n"
    forward = types + "rules: [{name: f, when: [{match: login, as: e}], then: [{emit: {event: e}}]}]"
    spraying = """rules:
      - name: spraying
        when: [{aggregate: login, by: [ip], last: 1h, compute: {n: distinct(user)}, as: w}, {test: w.n == 20}]
        then: [{emit: {ip: w.ip}}]"""
    sink = {"topic": by_ip, "value": "data.event", "key": "data.event.ip"}
    kafka.start(forward, {"in": {"topic": logins, "key": "user"}}, {"rekeyed": sink})
    second = kafka.start(types + spraying, {"in": {"topic": by_ip, "key": "ip"}}, kafka={"group": by_ip})
    now = time.time()
    kafka.send(logins, [{"user": u, "ip": ip, "ts": now} for u in range(20) for ip in "abcd"], "user")
    assert sorted(record["data"]["ip"] for record in second.wait_for_records(4)) == list("abcd")


def test_a_record_that_is_too_large_does_not_stop_the_commits(kafka):
    topic, out = kafka.topic("in"), kafka.topic("out")
    rules = ECHO_RULES.replace("pad: t.pad", "pad: [t.pad, t.pad]")
    kafka.send(topic, [{"n": 0, "pad": "x" * 900_000}, {"n": 1}])
    daemon = kafka.start(rules, {"in": {"topic": topic}}, {"out": {"topic": out}})
    assert numbers_of(kafka.reader(out).wait_for(1)) == [1]
    daemon.wait_for_metric("weir_sink_refused_records_total", 1)
    daemon.stop()
    assert [reject["sink"] for reject in daemon.rejects()] == ["out"]


def test_it_waits_for_a_missing_topic_and_is_not_ready_meanwhile(kafka):
    daemon = kafka.start(ECHO_RULES, {"in": {"topic": f"{kafka.prefix}-in"}}, ready=False)
    daemon.wait_for_log("-in': it does not exist")
    assert (daemon.request("/-/ready")[0], daemon.request("/-/healthy")[0]) == (503, 200)
    assert daemon.request("/-/reload", "POST")[0] == 200
    kafka.send(kafka.topic("in"), [{"n": 1}])
    assert numbers_of(daemon.wait_for_records(1)) == [1]


@pytest.mark.parametrize(
    ("second", "checkpoints", "policy", "message"),
    [
        (3, 2, "compact", "must be partitioned alike"),
        (2, 1, "compact", "keys have moved"),
        (2, 2, "compact,delete", "needs cleanup.policy=compact"),
    ],
)
def test_topics_that_would_give_wrong_results_are_refused(kafka, second, checkpoints, policy, message):
    sources = {"a": {"topic": kafka.topic("a", 2)}, "b": {"topic": kafka.topic("b", second)}}
    kafka.topic("group-checkpoints", checkpoints, cleanup_policy=policy)
    daemon = kafka.start(ECHO_RULES, sources, ready=False)
    daemon.wait(1)
    assert message in daemon.log()


def test_the_kubernetes_configuration_runs(kafka, broker, certificates, launch, tmp_path):
    manifest = yaml.safe_load_all((ROOT / "deploy/kubernetes/weir.yaml").read_text())
    kinds = {document["kind"]: document for document in manifest}
    (container,) = kinds["Deployment"]["spec"]["template"]["spec"]["containers"]
    logins, alerts = kafka.topic("logins", 3), kafka.topic("alerts")
    changes = {
        f"0.0.0.0:{container['ports'][0]['containerPort']}": "127.0.0.1:0",
        "kafka:9093": broker.address("SASL_SSL"),
        "topic: ": f"topic: {kafka.prefix}-",
    }
    for name, text in kinds["ConfigMap"]["data"].items():
        for old, new in changes.items():
            text = text.replace(old, new)
        (tmp_path / name).write_text(text)
    secret = {"username": USERNAME, "password": PASSWORD}
    env = {item["name"]: secret[item["valueFrom"]["secretKeyRef"]["key"]] for item in container["env"]}
    daemon = launch("weir.yaml", env={**env, "SSL_CERT_FILE": str(certificates / "ca.pem")})
    for probe in "readinessProbe", "livenessProbe":
        assert daemon.request(container[probe]["httpGet"]["path"])[0] == 200
    kafka.send(logins, [{"kind": "login", "ok": False, "user": "ann", "ts": time.time()}] * 5, "user")
    assert [record["data"] for record in kafka.reader(alerts).wait_for(1)] == [{"user": "ann"}]


def test_a_stop_does_not_wait_for_a_broker_that_is_away(kafka):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        away = {"brokers": f"127.0.0.1:{deaf.getsockname()[1]}"}
        daemon = kafka.start(ECHO_RULES, {"in": {"topic": "in"}}, kafka=away, ready=False)
        daemon.wait_for_log("Connection refused")
        daemon.stop()


def test_a_broadcast_topic_is_read_again_for_a_type_with_a_new_key(kafka):
    accounts, payments = kafka.topic("accounts"), kafka.topic("payments")
    kafka.send(accounts, [{"account": "ann", "tier": tier} for tier in ("basic", "gold")])
    sources = {
        "a": {"topic": accounts, "broadcast": True, "entity": "account"},
        "p": {"topic": payments, "reorder": 0},
    }
    daemon = kafka.start(ENRICH, sources)
    kafka.send(payments, [{"kind": "payment", "to": "ann", "ts": time.time()}])
    daemon.wait_for_records(1)
    (daemon.folder / "rules.yaml").write_text(ENRICH.replace("key: [account]", "key: [account, tier]"))
    assert daemon.request("/-/reload", "POST")[0] == 200
    kafka.send(payments, [{"kind": "payment", "to": "ann", "ts": time.time()}])
    assert sorted(r["data"]["tier"] for r in daemon.wait_for_records(3)) == ["basic", "gold", "gold"]

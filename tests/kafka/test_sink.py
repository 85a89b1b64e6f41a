"""The kafka sink of a daemon that has no Kafka source, and the ways to log in."""

import pytest
from harness.broker import PASSWORD, USERNAME
from running_daemon import ECHO_RULES, lines, numbered, numbers_of

TCP = {"tcp": {"type": "tcp", "listen": 0}}


def test_records_go_in_order_to_the_partitions_that_java_would_choose(kafka):
    topic = kafka.topic("out", 12)
    daemon = kafka.start(ECHO_RULES, TCP, {"out": {"topic": topic, "key": "data.pad"}})
    daemon.send(numbered(range(5000), pad="alice") + numbered([5000]))
    daemon.stop()
    reader = kafka.read_all(topic)
    keyed = [(m.partition(), v) for m, v in zip(reader.messages, reader.values(), strict=True) if m.key()]
    assert {message.key() for message in reader.messages} == {b"alice", None}
    assert {partition for partition, _ in keyed} == {9}
    assert numbers_of(value for _, value in keyed) == list(range(5000))


@pytest.mark.parametrize(("limit", "size"), [(1_048_588, 2_000_000), (10_000, 50_000)])
def test_a_record_that_is_too_large_costs_only_itself(kafka, limit, size):
    topic = kafka.topic("out", max_message_bytes=str(limit))
    options = {"options": {"compression.type": "none"}}
    daemon = kafka.start(ECHO_RULES, TCP, {"out": {"topic": topic}}, options)
    daemon.send(lines({"n": 0}, {"n": 1}, {"n": 2, "pad": "x" * size}, {"n": 3}))
    assert numbers_of(kafka.reader(topic).wait_for(3)) == [0, 1, 3]
    daemon.stop()
    assert [reject["sink"] for reject in daemon.rejects()] == ["out"]


def test_records_wait_for_their_topic(kafka):
    options = {"timeout": "1s"}
    daemon = kafka.start(ECHO_RULES, TCP, {"out": {"topic": f"{kafka.prefix}-later"}}, options)
    daemon.send(numbered(range(3)))
    daemon.wait_for_log("will try again: cannot write to topic")
    assert numbers_of(kafka.reader(kafka.topic("later")).wait_for(3)) == [0, 1, 2]


def login(broker, certificates, password=PASSWORD, ca="ca.pem"):
    return {
        "brokers": broker.address("SASL_SSL"),
        "tls": {"ca": str(certificates / ca)},
        "sasl": {"username": USERNAME, "password": password},
    }


def test_a_client_certificate_is_presented(kafka, broker, certificates):
    files = {"ca": "ca.pem", "cert": "client.pem", "key": "client.key"}
    tls = {"brokers": broker.address("SSL"), "tls": {key: str(certificates / files[key]) for key in files}}
    topic = kafka.topic("out")
    kafka.start(ECHO_RULES, TCP, {"out": {"topic": topic}}, tls).send(numbered([1]))
    assert numbers_of(kafka.reader(topic).wait_for(1)) == [1]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [({"password": "wrong-secret"}, "Invalid username or password"), ({"ca": "stranger.pem"}, "verif")],
)
def test_a_failed_login_is_explained_without_the_secret(kafka, broker, certificates, mistake, message):
    settings = login(broker, certificates, **mistake)
    daemon = kafka.start(ECHO_RULES, TCP, {"out": {"topic": kafka.topic("out")}}, settings)
    daemon.wait_for_log(message)
    assert settings["sasl"]["password"] not in daemon.log() + daemon.request("/metrics")[1]

"""What a released weir left in Kafka. tests/states/README.md says what the sample holds."""

import base64
import contextlib
import shutil

from confluent_kafka import Consumer, TopicPartition
from e2e.conftest import ROOT
from receivers import HttpReceiver, seconds_left
from running_daemon import PATIENCE_SECONDS, read_json_lines

SAMPLE = ROOT / "tests/states/checkpoint-1"


def start_on_sample(kafka, group, pager, **cluster):
    shutil.copy(SAMPLE / "regions.csv", kafka.weir.folder)
    sources = {
        "in": {"topic": "sample-in", "key": "user", "idle": "never", "reorder": "5s"},
        "regions": {"type": "table", "path": "../regions.csv", "entity": "region"},
    }
    sinks = {"out": {"topic": "sample-out"}, "pager": pager.sink}
    rules = (SAMPLE / "rules.yaml").read_text()
    return kafka.start(
        rules, sources, sinks, {"group": group, **cluster}, state="none", limits={"drain": "1s"}
    )


def load_checkpoint(kafka, topic):
    """A transaction for each message, whose marker leaves the gap that the offsets had."""
    messages = read_json_lines(SAMPLE / "checkpoints.jsonl")
    writer = kafka.transactional_producer()
    for message in messages:
        writer.begin_transaction()
        writer.produce(topic, base64.b64decode(message["value"]), message["key"])
        writer.commit_transaction()
    loaded = kafka.reader(topic)
    loaded.wait(lambda: len(loaded.messages) == len(messages), "the checkpoint")
    assert [m.offset() for m in loaded.messages] == [m["offset"] for m in messages]


def load_offsets(kafka, group):
    offsets = [TopicPartition(**entry) for entry in read_json_lines(SAMPLE / "offsets.jsonl")]
    with contextlib.closing(Consumer({**kafka.settings, "group.id": group})) as consumer:
        consumer.committed(offsets, PATIENCE_SECONDS)  # This waits for the group's coordinator.
        consumer.commit(offsets=offsets, asynchronous=False)


def alerts_of(rule, pager):
    return [alert for alert in pager.items if alert["labels"]["alertname"] == rule]


def resolved_users(pager):
    return {a["annotations"]["user"] for a in alerts_of("overdrawn", pager) if seconds_left(a) <= 0}


def test_the_checkpoint_of_format_1_opens(kafka):
    kafka.prefix = "sample"  # The checkpoint names its topic and its group.
    topic, out = kafka.topic("in"), kafka.topic("out")
    kafka.send(topic, read_json_lines(SAMPLE / "input.jsonl"), "user")
    load_checkpoint(kafka, kafka.topic("group-checkpoints", cleanup_policy="compact"))
    load_offsets(kafka, "sample-group")

    expected = read_json_lines(SAMPLE / "expected.jsonl")
    with contextlib.closing(HttpReceiver("alertmanager")) as pager:
        pager.start()
        daemon = start_on_sample(kafka, "sample-group", pager)
        kafka.send(topic, read_json_lines(SAMPLE / "next.jsonl"), "user")
        kafka.reader(out).wait_for(len(expected))
        daemon.wait_for(lambda: resolved_users(pager) == {"ann", "bob"})
        daemon.stop()
    assert kafka.read_all(out).values() == expected
    assert not any(word in daemon.log() for word in ("afresh", "loaded", " error "))
    # Those from before the checkpoint were in its outbox.
    echoed = [int(alert["annotations"]["n"]) for alert in alerts_of("echo", pager)]
    assert echoed == [item["n"] for item in kafka.read_all(topic).values() if item["kind"] == "order"]

"""Three instances share twelve partitions of the benchmark's workloads while things go wrong."""

import json
import re
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from e2e.conftest import ROOT
from tools import run

PARTITIONS = 12
KEYS = {"threshold": "user", "sequence": "user", "absence": "order", "enrich": "account"}
TIMEOUT = {"timeout": "4s"}


class Workloads:
    """All four as one rule set, each with a topic of its own, and the accounts in a fifth."""

    def __init__(self, kafka, events):
        self.kafka = kafka
        self.events = {}
        self.sources = {}
        rules = {"time": "ts", "types": {}, "rules": []}
        for name, key in KEYS.items():
            folder = kafka.weir.folder / name
            folder.mkdir()
            run(kafka.weir.path.parent / "bench/bench_generate", name, str(events), folder)
            text, own = (folder / "input.jsonl").read_text(), (ROOT / f"bench/rules/{name}.yaml").read_text()
            if name == "absence":  # The payments of `enrich` are another kind.
                text, own = (part.replace("payment", "settlement") for part in (text, own))
            own = yaml.safe_load(own)
            rules["types"] |= own["types"]
            rules["rules"] += own["rules"]
            self.events[name] = [json.loads(line) for line in text.splitlines()]
            types = sorted(own["types"].keys() - {"account"})
            topic = kafka.topic(name, PARTITIONS)
            self.sources[name] = {"topic": topic, "key": key, "types": types, "idle": "never"}
        self.rules = json.dumps(rules)
        self.accounts = [
            {**event, "ts": None} for event in self.events["enrich"] if event["kind"] == "account"
        ]
        payments = [event for event in self.events["enrich"] if event["kind"] != "account"]
        # The accounts took the first quarter of the time, in which the other topics would wait for this one.
        last = payments[-1]["ts"]
        self.events["enrich"] = [{**event, "ts": last - (last - event["ts"]) * 4 // 3} for event in payments]
        self.end = {"ts": max(events[-1]["ts"] for events in self.events.values()) + 3_600_000}

        topic = kafka.topic("accounts", 3)
        self.sources["accounts"] = {"topic": topic, "broadcast": True, "entity": "account"}
        kafka.send(topic, self.accounts, "account")

    def send(self, part, parts, seconds):
        """Sends one part of the time that they span, bit by bit."""
        steps = 40
        first = min(events[0]["ts"] for events in self.events.values())
        span = max(events[-1]["ts"] for events in self.events.values()) + 1 - first
        slices = {name: [[] for _ in range(parts * steps)] for name in KEYS}
        for name, events in self.events.items():
            for event in events:
                slices[name][(event["ts"] - first) * parts * steps // span].append(event)
        for step in range(part * steps, (part + 1) * steps):
            for name, key in KEYS.items():
                self.kafka.queue(self.sources[name]["topic"], slices[name][step], key)
            time.sleep(seconds / steps)
        self.kafka.flush()

    def send_end(self):
        """With `idle: never`, only a later object moves a partition's clock past the last deadline."""
        for name in KEYS:
            for partition in range(PARTITIONS):
                self.kafka.queue(self.sources[name]["topic"], [self.end], partition=partition)
        self.kafka.flush()

    def replayed(self):
        folder = self.kafka.weir.folder
        (folder / "all.yaml").write_text(self.rules)
        files = {"accounts": self.accounts, **self.events, "end": [self.end]}
        for name, objects in files.items():
            (folder / f"{name}.jsonl").write_text("".join(json.dumps(item) + "\n" for item in objects))
        result = self.kafka.weir("replay", "all.yaml", *(f"{name}.jsonl" for name in files))
        assert result.returncode == 0, result.stderr
        return result.stdout.encode().splitlines()


def without_ids(lines):
    return Counter(re.sub(rb',"id":"\w+"', b"", line) for line in lines)


class Group:
    def __init__(self, workloads, name):
        self.workloads = workloads
        self.kafka = workloads.kafka
        self.out = self.kafka.topic(name, 3)
        self.running = []

    def add(self):
        sinks = {"out": {"topic": self.out, "key": "id"}}
        settings = {**TIMEOUT, "group": self.out}
        self.running.append(
            self.kafka.start(self.workloads.rules, self.workloads.sources, sinks, settings, False)
        )

    def wait_for_shares(self):
        share = PARTITIONS / len(self.running)
        self.running[0].wait_for(lambda: all(d.metric("weir_kafka_units") == share for d in self.running))

    def kill_one(self):
        self.running.pop(0).close()

    def freeze_one(self):
        frozen = self.running.pop(0)
        frozen.freeze()
        self.wait_for_shares()
        frozen.process.send_signal(signal.SIGCONT)
        self.running.append(frozen)

    def restart_the_broker(self):
        self.kafka.broker.crash_and_restart()

    def stop_one(self):
        self.running.pop(0).stop()

    def finish(self, count):
        """Gives every committed record, once the instances have stopped."""
        self.kafka.reader(self.out).wait_for(count)
        for daemon in self.running:
            daemon.stop()
        return [message.value() for message in self.kafka.read_all(self.out).messages]


@pytest.mark.parametrize(
    ("events", "rounds"), [(30_000, 1), pytest.param(150_000, 4, marks=pytest.mark.long)]
)
def test_each_record_of_an_undisturbed_run_comes_exactly_once(kafka, events, rounds):
    workloads = Workloads(kafka, events)
    expected = workloads.replayed()
    assert {json.loads(line)["rule"] for line in expected} == KEYS.keys()

    group = Group(workloads, "disturbed")
    for _ in range(3):
        group.add()
    group.wait_for_shares()
    once = [group.kill_one, group.add, group.freeze_one, group.add, group.restart_the_broker, group.stop_one]
    disturbances = once * rounds
    with ThreadPoolExecutor(1) as sender:
        for part, disturb in enumerate(disturbances):
            before = group.running[0].metric("weir_objects_total", source="threshold")
            sent = sender.submit(workloads.send, part, len(disturbances), seconds=2)
            group.running[0].wait_for_metric("weir_objects_total", before + 100, source="threshold")
            disturb()
            group.wait_for_shares()
            sent.result()
    workloads.send_end()
    disturbed = group.finish(len(expected))

    calm = Group(workloads, "undisturbed")
    calm.add()
    undisturbed = calm.finish(len(expected))
    assert without_ids(undisturbed) == without_ids(expected)
    assert Counter(disturbed) == Counter(undisturbed)
    assert len({json.loads(line)["id"] for line in disturbed}) == len(disturbed)

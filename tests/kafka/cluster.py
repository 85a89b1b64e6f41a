"""One test's topics on the broker, and the daemons that use them."""

import json
import time
import uuid
from types import SimpleNamespace

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from running_daemon import PATIENCE_SECONDS, RunningDaemon

# Options that make a commit of many records slow.
ONE_BY_ONE = {"batch.num.messages": 1, "max.in.flight": 1}


class Reader:
    """Reads a topic from its start."""

    def __init__(self, settings, topic, partitions):
        self.messages = []
        self.partitions = partitions
        self.at_end = set()
        self.consumer = Consumer(
            {
                "group.id": "reader",
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "fetch.wait.max.ms": 50,
                **settings,
            }
        )
        self.consumer.assign([TopicPartition(topic, i, OFFSET_BEGINNING) for i in range(partitions)])

    def poll(self):
        while messages := self.consumer.consume(10_000, 0.02):
            for message in messages:
                if not message.error():
                    self.messages.append(message)
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    self.at_end.add(message.partition())
        return self.messages

    def wait(self, is_done, what):
        deadline = time.monotonic() + 2 * PATIENCE_SECONDS
        while self.poll() is not None and not is_done():
            assert time.monotonic() < deadline, f"waited in vain for {what}; {len(self.messages)} came"

    def values(self):
        return [json.loads(message.value()) for message in self.messages]

    def wait_for(self, count):
        self.wait(lambda: len(self.messages) >= count, f"{count} messages")
        return self.values()


class Cluster:
    def __init__(self, broker, weir):
        self.broker = broker
        self.weir = weir
        self.prefix = uuid.uuid4().hex[:8]
        self.group = f"{self.prefix}-group"
        self.settings = {
            "bootstrap.servers": broker.address(),
            "log_level": 0,
            "reconnect.backoff.max.ms": 200,
        }
        self.admin = AdminClient(self.settings)
        self.producer = Producer(
            {**self.settings, "enable.idempotence": True, "partitioner": "murmur2_random"}
        )
        self.partitions = {}
        self.unused = set()
        self.failures = []
        self.daemons = []
        self.readers = []

    def topic(self, name, partitions=1, **config):
        """Creates a topic, and gives its full name."""
        name = f"{self.prefix}-{name}"
        request = NewTopic(name, partitions, 1, config={key.replace("_", "."): config[key] for key in config})
        self.admin.create_topics([request], operation_timeout=PATIENCE_SECONDS)[name].result()
        self.partitions[name] = partitions
        self.unused.add(name)
        return name

    def delete(self, *topics):
        for done in self.admin.delete_topics(list(topics), operation_timeout=PATIENCE_SECONDS).values():
            done.result()

    def transactional_producer(self):
        producer = Producer({**self.settings, "transactional.id": self.prefix})
        producer.init_transactions(PATIENCE_SECONDS)
        return producer

    def send(self, topic, objects, key=None, **options):
        self.queue(topic, objects, key, **options)
        self.flush()

    def flush(self):
        assert self.producer.flush(2 * PATIENCE_SECONDS) == 0 and not self.failures

    def queue(self, topic, objects, key=None, **options):
        """Each object is a dict, or the bytes of a message."""
        if topic in self.unused:  # Or the first message would wait a second for the topic's metadata.
            self.unused.remove(topic)
            self.producer.list_topics(topic, PATIENCE_SECONDS)
        for count, item in enumerate(objects, 1):
            value = json.dumps(item) if isinstance(item, dict) else item
            own_key = str(item[key]) if key else None
            self.producer.produce(
                topic,
                value,
                own_key,
                on_delivery=lambda error, _: error and self.failures.append(error),
                **options,
            )
            if count % 50_000 == 0:
                self.flush()

    def reader(self, topic, isolation="read_committed"):
        partitions = len(self.admin.list_topics(topic, PATIENCE_SECONDS).topics[topic].partitions)
        settings = {**self.settings, "isolation.level": isolation}
        self.readers.append(Reader(settings, topic, self.partitions.get(topic, partitions)))
        return self.readers[-1]

    def read_all(self, topic):
        reader = self.reader(topic)
        reader.wait(lambda: len(reader.at_end) == reader.partitions, "the end")
        return reader

    def committed(self, topic, group=None):
        """The group's offsets, by partition."""
        consumer = Consumer({**self.settings, "group.id": group or self.group})
        try:
            wanted = [TopicPartition(topic, i) for i in range(self.partitions[topic])]
            return [max(0, found.offset) for found in consumer.committed(wanted, PATIENCE_SECONDS)]
        finally:
            consumer.close()

    def reset_offsets(self, topic):
        consumer = Consumer({**self.settings, "group.id": self.group})
        consumer.commit(offsets=[TopicPartition(topic, 0, 0)], asynchronous=False)
        consumer.close()

    def checkpoint_pieces(self):
        """What compaction will leave of the checkpoint of a group with one unit."""
        last = {m.key(): m.value() for m in self.read_all(f"{self.group}-checkpoints").messages}
        return {key: value for key, value in last.items() if value is not None}

    def start(self, rules, sources, sinks=None, kafka=None, ready=True, **settings):
        """Starts a daemon in a new folder. Sources and sinks are of type kafka unless they say otherwise."""
        folder = self.weir.folder / f"instance-{len(self.daemons)}"
        folder.mkdir()
        (folder / "rules.yaml").write_text(rules)
        config = {
            "rules": ["rules.yaml"],
            "workers": 1,
            "metrics": {"listen": 0},
            "kafka": {
                "brokers": self.broker.address(),
                "group": self.group,
                "timeout": "6s",
                **(kafka or {}),
            },
            **settings,
        }
        for key, entries in {"sources": sources, "sinks": sinks}.items():
            if entries:
                config[key] = {name: {"type": "kafka", **entry} for name, entry in entries.items()}
        (folder / "weir.yaml").write_text(json.dumps(config, indent=1))
        daemon = RunningDaemon(SimpleNamespace(path=self.weir.path, folder=folder), ["weir.yaml"])
        self.daemons.append(daemon)
        daemon.wait_for(lambda: "metrics are at" in daemon.log())
        if ready:
            daemon.wait_for(lambda: daemon.request("/-/ready")[0] == 200)
        return daemon

    def close(self):
        for reader in self.readers:
            reader.consumer.close()
        for daemon in self.daemons:
            daemon.close()
            print(f"--- {daemon.folder.name}\n{daemon.log()}")

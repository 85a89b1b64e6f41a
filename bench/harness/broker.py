"""A real Apache Kafka broker on loopback, for the Kafka tests and benchmarks."""

import hashlib
import shutil
import socket
import subprocess
import time
from functools import cache
from pathlib import Path

from .context import BENCH, ROOT, Failure
from .daemon import LOOPBACK, PATIENCE_SECONDS, free_port

USERNAME = "weir"
PASSWORD = "loopback-only"
# Quick to start, and light on a machine that it shares with what it serves.
JAVA = "nice -n 5 java -Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"


@cache
def _jars() -> Path:
    pom = BENCH / "broker" / "pom.xml"
    folder = ROOT / "build" / "kafka" / hashlib.sha256(pom.read_bytes()).hexdigest()[:16]
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
        command = ["mvn", "--batch-mode", "--quiet", "--file", str(pom), goal, f"-DoutputDirectory={partial}"]
        subprocess.run(command, check=True)
        partial.rename(folder)
    return folder


class Broker:
    """One node in KRaft mode, which runs from `open` to `close`. It replaces what is in `folder`.

    With `certificates` (ca.pem, server.pem and server.key), it also listens for TLS with a client
    certificate, and for SASL PLAIN over TLS.
    """

    def __init__(self, folder: Path, certificates: Path | None = None) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        self._folder = folder
        self._process: subprocess.Popen[bytes] | None = None
        names = ["PLAINTEXT", "SSL", "SASL_SSL"] if certificates else ["PLAINTEXT"]
        self._ports = {name: free_port() for name in [*names, "CONTROLLER"]}
        settings = self._settings(names) | (self._security(certificates) if certificates else {})
        (folder / "server.properties").write_text("".join(f"{key}={settings[key]}\n" for key in settings))

    def address(self, listener: str = "PLAINTEXT") -> str:
        return f"{LOOPBACK}:{self._ports[listener]}"

    def _settings(self, listeners: list[str]) -> dict[str, object]:
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{self.address('CONTROLLER')}",
            "controller.listener.names": "CONTROLLER",
            "listeners": ",".join(f"{name}://{self.address(name)}" for name in self._ports),
            "advertised.listeners": ",".join(f"{name}://{self.address(name)}" for name in listeners),
            "listener.security.protocol.map": ",".join(
                ["CONTROLLER:PLAINTEXT", *(f"{name}:{name}" for name in listeners)]
            ),
            "log.dirs": self._folder / "data",
            "socket.send.buffer.bytes": -1,
            "socket.receive.buffer.bytes": -1,
            "auto.create.topics.enable": "false",
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 500,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "log.cleaner.backoff.ms": 500,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
        }

    def _security(self, certificates: Path) -> dict[str, object]:
        keystore = self._folder / "server.pem"
        keystore.write_text("".join((certificates / f"server.{kind}").read_text() for kind in ("key", "pem")))
        login = (
            f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{USERNAME}="{PASSWORD}";'
        )
        return {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": keystore,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": certificates / "ca.pem",
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": login,
        }

    def _java(self, *arguments: str | Path) -> subprocess.Popen[bytes]:
        with (self._folder / "log").open("ab") as log:
            command = [*JAVA.split(), "-cp", f"{_jars()}/*", *arguments]
            return subprocess.Popen(command, stdout=log, stderr=log)

    def _failure(self, what: str) -> Failure:
        return Failure(f"{what}:\n{(self._folder / 'log').read_text()[-4000:]}")

    def start(self) -> None:
        self._process = self._java("kafka.Kafka", self._folder / "server.properties")
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex((LOOPBACK, self._ports["PLAINTEXT"])) == 0:
                    return
            time.sleep(0.1)
        self.kill()
        raise self._failure("the broker did not start")

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def open(self) -> None:
        formatting = ["format", "--cluster-id", "weirweirweirweirweirwQ", "--config"]
        if self._java("kafka.tools.StorageTool", *formatting, self._folder / "server.properties").wait() != 0:
            raise self._failure("the broker's folder could not be formatted")
        self.start()

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self._folder / "data")

"""A real Apache Kafka broker on loopback, for the Kafka tests and benchmarks."""

import hashlib
import shutil
import socket
import subprocess
import time
from collections.abc import Callable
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
    """One broker and its KRaft controller, which run from `open` to `close`. It replaces what is in `folder`.

    With `certificates` (ca.pem, server.pem and server.key), it also listens for TLS with a client
    certificate, and for SASL PLAIN over TLS.
    """

    def __init__(self, folder: Path, certificates: Path | None = None) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        self._folder = folder
        self._nodes: dict[str, subprocess.Popen[bytes]] = {}
        names = ["PLAINTEXT", "SSL", "SASL_SSL"] if certificates else ["PLAINTEXT"]
        self._ports = {name: free_port() for name in [*names, "CONTROLLER"]}
        roles = {
            "controller": {"node.id": 2, "listeners": f"CONTROLLER://{self.address('CONTROLLER')}"},
            "broker": self._broker_settings(names) | (self._security(certificates) if certificates else {}),
        }
        for role, own in roles.items():
            settings = self._common_settings(role) | own
            (folder / f"{role}.properties").write_text(
                "".join(f"{key}={settings[key]}\n" for key in settings)
            )

    def address(self, listener: str = "PLAINTEXT") -> str:
        return f"{LOOPBACK}:{self._ports[listener]}"

    def _common_settings(self, role: str) -> dict[str, object]:
        return {
            "process.roles": role,
            "controller.quorum.voters": f"2@{self.address('CONTROLLER')}",
            "controller.listener.names": "CONTROLLER",
            "listener.security.protocol.map": ",".join(
                f"{name}:{'PLAINTEXT' if name == 'CONTROLLER' else name}" for name in self._ports
            ),
            "log.dirs": self._folder / "data" / role,
        }

    def _broker_settings(self, listeners: list[str]) -> dict[str, object]:
        return {
            "node.id": 1,
            "listeners": ",".join(f"{name}://{self.address(name)}" for name in listeners),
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

    def _wait_until(self, what: str, holds: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds():
            if time.monotonic() > deadline or any(node.poll() is not None for node in self._nodes.values()):
                raise self._failure(f"waited in vain until {what}")
            time.sleep(0.1)

    def _is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self._ports["PLAINTEXT"])) == 0

    def _start(self, *roles: str) -> None:
        for role in roles:
            self._nodes[role] = self._java("kafka.Kafka", self._folder / f"{role}.properties")
        self._wait_until("the broker listens", self._is_listening)

    def _kill(self, role: str) -> None:
        node = self._nodes.pop(role)
        node.kill()
        node.wait()

    def crash_and_restart(self) -> None:
        """A lone broker that is back before it has been fenced leads its partitions for a moment, and then
        drops the transaction markers that it could not yet write. So this waits for the controller."""

        def fencings() -> int:
            return (self._folder / "log").read_text().count("Fencing broker 1")

        before = fencings()
        self._kill("broker")
        self._wait_until("the broker is fenced", lambda: fencings() > before)
        self._start("broker")

    def open(self) -> None:
        roles = "controller", "broker"
        formatting = [
            "kafka.tools.StorageTool",
            "format",
            "--cluster-id",
            "weirweirweirweirweirwQ",
            "--config",
        ]
        tools = [self._java(*formatting, self._folder / f"{role}.properties") for role in roles]
        if [tool.wait() for tool in tools] != [0, 0]:
            raise self._failure("the broker's folder could not be formatted")
        self._start(*roles)

    def close(self) -> None:
        for role in list(self._nodes):
            self._kill(role)
        shutil.rmtree(self._folder / "data", ignore_errors=True)

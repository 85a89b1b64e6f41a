"""Fixtures that drive the real binary: $WEIR, or else build/release/weir."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from listening import Listening
from running_daemon import ECHO_RULES, RunningDaemon

ROOT = Path(__file__).resolve().parents[2]


class Weir:
    """Runs one command to its end, in the test's own folder: `weir("check", path).returncode`."""

    def __init__(self, folder):
        self.path = Path(os.environ.get("WEIR", ROOT / "build/release/weir")).resolve()
        self.folder = folder

    def __call__(self, *args, input="", env=None, cwd=None, timeout=120):
        """`input` is text or bytes, `env` is added to the environment, and the output is text."""
        result = subprocess.run(
            [self.path, *map(str, args)],
            input=input.encode() if isinstance(input, str) else input,
            capture_output=True,
            cwd=cwd or self.folder,
            env={**os.environ, **(env or {})},
            timeout=timeout,
            check=False,
        )
        result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode(errors="replace")
        assert 0 <= result.returncode <= 3, f"weir crashed ({result.returncode}):\n{result.stderr}"
        assert "Sanitizer" not in result.stderr, result.stderr
        return result


@pytest.fixture
def weir(tmp_path):
    return Weir(tmp_path)


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """A folder of NAME.pem and NAME.key: ca, the server and client that it signed, and a stranger."""
    folder = tmp_path_factory.mktemp("certificates")
    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    new += " -subj /CN={0} -out {0}.pem -keyout {0}.key"
    authority = " -addext keyUsage=digitalSignature,keyCertSign"
    signed = " -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    for command in [
        new.format("ca") + authority,
        new.format("stranger") + authority,
        new.format("server") + signed,
        new.format("client") + signed,
        "pkey -in server.key -aes128 -passout pass:word -out locked.key",
    ]:
        subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def listen(start, certificates):
    """Starts a daemon whose one source is of this kind: tcp, tls, udp, http or https."""

    def listen(kind, source=None, **settings):
        return Listening(start, certificates, kind, source or {}, settings)

    return listen


@pytest.fixture
def launch(weir):
    """Starts `weir run` with these arguments, and waits until it is ready."""
    daemons = []

    def launch(*args, **options):
        daemons.append(RunningDaemon(weir, args, **options))
        daemons[-1].wait_for_log("ready (")
        return daemons[-1]

    yield launch
    for daemon in daemons:
        daemon.close()


@pytest.fixture
def start(launch, tmp_path):
    """Starts a daemon with sources called `tcp` and `udp`, to whose settings those arguments add."""

    def start(rules=ECHO_RULES, tcp=None, udp=None, process=None, **settings):
        (tmp_path / "rules.yaml").write_text(rules)
        config = {
            "rules": ["rules.yaml"],
            "workers": 2,
            "metrics": {"listen": 0},
            "sources": {
                "tcp": {"type": "tcp", "listen": 0, **(tcp or {})},
                "udp": {"type": "udp", "listen": 0, **(udp or {})},
            },
            **settings,
        }
        (tmp_path / "weir.yaml").write_text(json.dumps(config, indent=1))
        return launch("weir.yaml", **(process or {}))

    return start

"""Fixtures that drive the real binary: $WEIR, or else build/release/weir."""

import os
import subprocess
from pathlib import Path

import pytest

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

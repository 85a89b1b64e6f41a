"""Each write, sync and rename goes wrong in turn. weir recovers or says why it stops, and loses nothing.

tests/faults/layer.cpp injects the faults.
"""

import contextlib
import os
import random
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import ledger
import pytest
from receivers import in_background

pytestmark = pytest.mark.unsanitized

STRIDE = 1 if "WEIR_THOROUGH" in os.environ else 7
REQUESTS = 6
STEPS = [0, 1, "reload", 2, "rotate", 3, "kill", 4, 5, "stop"]


def lose_power(folder, shadow, dice):
    """Leaves what was synced, and by chance some of what was not."""
    if dice.random() < 0.5:
        listing = shadow / f"names-{folder.stat().st_ino}"
        synced = (
            dict(line.split()[::-1] for line in listing.read_text().splitlines()) if listing.exists() else {}
        )
        for path in folder.iterdir():
            if synced.get(path.name) != str(path.stat().st_ino):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        for name, inode in synced.items():
            if not (folder / name).exists() and (shadow / f"link-{inode}").exists():
                os.link(shadow / f"link-{inode}", folder / name)
    for path in folder.iterdir():
        if path.is_dir():
            lose_power(path, shadow, dice)
            continue
        copy = shadow / f"data-{path.stat().st_ino}"
        synced, now = copy.read_bytes() if copy.exists() else b"", path.read_bytes()
        rest = now[len(synced) :] if now.startswith(synced) else b""
        start, end = sorted(dice.randint(0, len(rest)) for _ in range(2))
        path.write_bytes(
            synced + dice.choice([b"", rest[:end], rest[:start] + bytes(end - start) + rest[end:]])
        )


class Trial:
    """Goes through STEPS, and starts the daemon again whenever it has gone."""

    def __init__(self, weir, folder, fault, at):
        self.weir, self.folder, self.fault, self.at = weir, folder, fault, at
        self.disk, self.shadow = folder / "disk", folder / "shadow"
        self.disk.mkdir(parents=True)
        self.shadow.mkdir()
        self.env = {
            "LD_PRELOAD": str(weir.path.parent / "tests/libfault_layer.so"),
            "WEIR_DISK": str(self.disk.resolve()),
            "WEIR_SHADOW": str(self.shadow),
            "WEIR_FAULT": fault,
            "WEIR_FAULT_AT": str(at),
        }
        self.daemon = None
        self.rotations = 0
        self.was_handled = self.is_over = False

    def configure(self, late, drain):
        sinks = {"out": {"type": "file", "path": "disk/out"}, "late": {"type": "file", "path": late}}
        ledger.prepare(self.folder, state="disk/state", sinks=sinks, limits={"log": "8KiB", "drain": drain})

    def make_room(self):
        """A full disk gets room again, at once or after the daemon has been told to stop."""
        while not (self.shadow / "struck").exists():
            if self.is_over:
                return
            time.sleep(0.005)
        daemon = self.daemon
        if self.at % 2 and daemon and "ready (" in daemon.log() and "stopping" not in daemon.log():
            daemon.process.terminate()
            daemon.process.wait()
        time.sleep(0.02)
        (self.shadow / "struck").unlink()

    def bury(self):
        status, log = self.daemon.process.wait(60), self.daemon.log()
        self.daemon = None
        if status == 1 and "a second signal" in log:
            assert self.fault == "full", log  # Both the script and `make_room` stopped it.
        elif status == 1:
            assert self.fault != "power" and "disk" in log, log
            assert ("Input/output error" if self.fault == "error" else "No space left") in log, log
        else:
            assert status in (0, -signal.SIGKILL, -signal.SIGTERM), log
        if self.fault == "power" and (self.shadow / "struck").exists() and not self.was_handled:
            self.was_handled = True
            lose_power(self.disk, self.shadow, random.Random(self.at))

    def attempt(self, step):
        """False if the daemon went first."""
        if not self.daemon:
            self.daemon = ledger.spawn(self.weir, self.folder, 1 + self.at % 2, self.env)
        daemon = self.daemon
        daemon.wait_for(
            lambda: "ready (" in daemon.log() or daemon.process.poll() is not None, after_exit=True
        )
        if "ready (" not in daemon.log():
            return False
        if step in ("kill", "stop"):
            daemon.process.kill() if step == "kill" else daemon.process.terminate()
            self.bury()
        elif step == "rotate":
            self.rotations += 1
            (self.disk / "out").rename(self.disk / f"old.{self.rotations}")
            daemon.process.send_signal(signal.SIGHUP)
        elif step == "reload":
            ledger.write_rules(self.folder, ledger.OTHER_RULES)
            return daemon.request("/-/reload", "POST")[0] == 200
        else:
            daemon.post(ledger.request(step), key=step)
        return True

    def run(self):
        """Gives the records of a sink that works, and of one that takes none until the last run."""
        self.configure(late="/dev/full", drain=0)
        helper = in_background(self.make_room if self.fault == "full" else lambda: None)
        try:
            for step in STEPS:
                for _ in range(50):
                    with contextlib.suppress(OSError, HTTPException):
                        if self.attempt(step):
                            break
                    self.bury()
                else:
                    pytest.fail(f"it never got past {step}")
        finally:
            self.is_over = True
            helper.join()
            if self.daemon:
                self.daemon.close()
        self.configure(late="late", drain="1m")
        with contextlib.closing(ledger.spawn(self.weir, self.folder)) as daemon:
            daemon.wait_for_log("ready (")
            daemon.stop()
        return ledger.by_rule(*sorted(self.disk.glob("old.*")), self.disk / "out"), ledger.by_rule(
            self.folder / "late"
        )


@pytest.mark.parametrize("fault", ["error", "full", "power"])
def test_each_call_in_turn(weir, tmp_path, fault):
    expected = ledger.undisturbed(weir, tmp_path / "calm", REQUESTS)

    def attempt(at):
        trial = Trial(weir, tmp_path / str(at), fault, at)
        assert trial.run() == (expected, expected), f"with the fault at call {at}"
        calls = (trial.shadow / "count").stat().st_size
        shutil.rmtree(trial.folder)
        return calls

    calls = attempt(0)
    assert calls > 100
    places = range(1, calls + 1, STRIDE)
    with ThreadPoolExecutor(4) as pool:
        reached = [at <= count for at, count in zip(places, pool.map(attempt, places), strict=True)]
    print(f"\n{fault}: {sum(reached)} faults, in {calls} calls")
    assert sum(reached) > len(reached) * 0.5

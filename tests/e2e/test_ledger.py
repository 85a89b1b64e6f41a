"""However often it is killed, the daemon writes exactly the records of an undisturbed run."""

import contextlib
import os
import random
import signal
import time
from collections import Counter
from http.client import HTTPException

import ledger
import pytest
from receivers import in_background

IS_THOROUGH = "WEIR_THOROUGH" in os.environ
MOMENTS = ["anywhere", "recovery", "snapshot", "reload", "rotation", "stop"]


class Saboteur:
    """Ends one run of the daemon with SIGKILL."""

    def __init__(self, folder, dice):
        self.folder, self.dice = folder, dice
        self.rotated = []
        self.hits = Counter()
        self.start_seconds = 0.02

    def strike(self, daemon, moment):
        try:
            self.await_moment(daemon, moment)
        finally:
            daemon.process.kill()
        daemon.process.wait()
        log = daemon.log()
        self.hits["in all"] += 1
        self.hits["in a start"] += "ready (" not in log
        self.hits["in a snapshot"] += "ready (" in log and self.is_saving()
        self.hits["in a reload"] += log.count("SIGHUP") > log.partition("ready (")[2].count("reloaded")
        self.hits["in a stop"] += "stopping" in log and daemon.process.returncode != 0

    def is_saving(self):
        return len(list(self.folder.glob("weir-state/store/*.log*"))) > 1

    def await_moment(self, daemon, moment):
        if moment == "recovery":
            return time.sleep(self.dice.uniform(0.2, 1) * self.start_seconds)
        start = time.monotonic()
        daemon.wait_for_log("ready (")
        self.start_seconds = time.monotonic() - start
        time.sleep(self.dice.uniform(0, 0.08))
        if moment == "snapshot":
            while not self.is_saving() and daemon.process.poll() is None:
                time.sleep(0.0002)
        elif moment == "rotation":
            self.rotated.append((self.folder / "out").rename(self.folder / f"out.{len(self.rotated)}"))
            time.sleep(self.dice.uniform(0, 0.01))
        elif moment == "reload":
            ledger.write_rules(self.folder, self.dice.choice([ledger.RULES, ledger.OTHER_RULES]))
        if moment in ("reload", "stop") or (moment == "rotation" and self.dice.random() < 0.7):
            daemon.process.send_signal(signal.SIGTERM if moment == "stop" else signal.SIGHUP)
        time.sleep(self.dice.expovariate(1 / (0.02 if moment == "stop" else 0.003)))


def feed(daemon, number, pad):
    """Until the daemon is gone. Gives the number of the request that has no answer."""
    while "ready (" not in daemon.log() and daemon.process.poll() is None:
        time.sleep(0.002)
    if "ready (" in daemon.log():
        with contextlib.suppress(OSError, HTTPException):
            while True:
                daemon.post(ledger.request(number, pad), key=number)
                number += 1
    return number


# With the large table, a forked process reads the snapshots.
@pytest.mark.parametrize(
    ("regions", "pad", "kills"),
    [(3, 0, 24), pytest.param(50_000, 25_000, 6, marks=pytest.mark.unsanitized)],
    ids=["small", "large"],
)
def test_the_file_holds_exactly_the_records_of_an_undisturbed_run(weir, tmp_path, regions, pad, kills):
    folder = tmp_path / "killed"
    ledger.prepare(folder, regions, limits={"log": "32KiB"})
    dice = random.Random(os.environ.get("WEIR_SEED", "0"))
    saboteur = Saboteur(folder, dice)
    number = 0
    for kill in range(200 if IS_THOROUGH else kills):
        with contextlib.closing(ledger.spawn(weir, folder, dice.choice([1, 2, 3, 7]))) as daemon:
            thread = in_background(lambda d=daemon, k=kill: saboteur.strike(d, MOMENTS[k % len(MOMENTS)]))
            number = feed(daemon, number, pad)
            thread.join()
            assert daemon.process.returncode in (0, -signal.SIGKILL), daemon.log()
            assert " error " not in daemon.log() and " warning sink" not in daemon.log(), daemon.log()
    requests = number + 20
    with contextlib.closing(ledger.spawn(weir, folder)) as daemon:
        daemon.wait_for_log("ready (")
        for rest in range(number, requests):
            daemon.post(ledger.request(rest), key=rest)
        daemon.stop()

    records = ledger.by_rule(*saboteur.rotated, folder / "out")
    print(f"\nkills: {dict(saboteur.hits)}; {requests} requests, {sum(map(len, records.values()))} records")
    expected = ledger.undisturbed(weir, tmp_path / "calm", requests, regions)
    for rule, lines in expected.items():
        assert records.pop(rule) == lines
    assert not records

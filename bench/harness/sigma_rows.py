"""All of SigmaHQ's rules on generated Windows events."""

import json
import os
import shutil
from collections import Counter
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from .context import BENCH, ROOT, Context, Failure, Figure, Run, pinned, speed
from .replay_rows import after_loading
from .workload import generate

MIXES = ("office", "servers")
RULES = Path(os.environ.get("SIGMA_RULES", ROOT.parent / "shared" / "data" / "sigma" / "rules"))
FEWER_EVENTS = 6  # For a file about as large as the others.


class WindowsLog:
    def __init__(self, context: Context, mix: str) -> None:
        self.context = context
        self.events = context.events // FEWER_EVENTS
        folder = generate(context, f"sigma-{mix}", self.events)
        self.input = folder / "input.jsonl"
        self._attacks = set(map(json.loads, (folder / "attacks.txt").read_text().splitlines()))
        self.hits: Counter[tuple[str, str]] | None = None

    def check(self) -> None:
        """Every attack must have a record, and every run of any engine the same rules on the same events."""
        hits = Counter(
            (
                record["rule"],
                record["data"]["event"]["Event"]["System"]["TimeCreated"]["#attributes"]["SystemTime"],
            )
            for record in map(json.loads, self.context.records.read_bytes().splitlines())
        )
        if unseen := self._attacks - {time for _, time in hits}:
            raise Failure(f"{len(unseen):,} attacks have no record, like that at {min(unseen)}")
        if self.hits is None:
            self.hits = hits
            print(
                f"  {self.events:,} events of {self.input.stat().st_size / self.events:.0f} bytes, "
                f"{hits.total():,} records from {len({rule for rule, _ in hits})} rules",
                flush=True,
            )
        if differing := (hits - self.hits) + (self.hits - hits):
            raise Failure(f"{differing.total():,} records differ between runs, like {min(differing)}")

    def floor(self) -> Run:
        return self.context.floor(self.input, self.events)

    def replay(self) -> Run:
        run = self._replay(self.input)
        self.check()
        return run

    def load(self) -> Run:
        return self._replay(self.context.nothing)

    def _replay(self, source: Path) -> Run:
        options = ["--workers", "1", "--sigma-mapping", "evtx"]
        return self.context.run(pinned([self.context.weir, "replay", *options, RULES, source]))


def _has_rules() -> bool:
    if not RULES.exists():
        print("  skipped: set SIGMA_RULES to the `rules` folder of a SigmaHQ checkout")
    return RULES.exists()


def on_floor(mix: str, context: Context) -> None:
    if not _has_rules():
        return
    log = WindowsLog(context, mix)
    check = partial(context.run, pinned([context.weir, "check", "--sigma-mapping", "evtx", RULES]))
    runs = context.race({"floor": log.floor, "one": log.replay, "load": log.load, "check": check}, 15)
    seconds = after_loading(runs["one"], runs["load"])
    context.report(
        f"sigma-{mix}",
        speed("floor", log.events, runs["floor"].seconds),
        speed("1 worker", log.events, seconds, runs["one"].peak),
        Figure("1 worker / floor", runs["floor"].seconds / seconds, "", at_least=0.25),
        Figure("loading", runs["load"].seconds, "s", "left out of the speeds"),
        Figure("weir check", runs["check"].seconds, "s", at_most=2),
    )


@cache
def _build_rsigma(context: Context) -> Path:
    project = context.folder / "rsigma"
    shutil.copytree(BENCH / "peers" / "rsigma", project, dirs_exist_ok=True)
    context.run(["cargo", "build", "--release", "--quiet", "--manifest-path", project / "Cargo.toml"])
    return project / "target" / "release" / "rsigma-peer"


def _rsigma(log: WindowsLog) -> Run:
    seconds = log.context.folder / "seconds.txt"
    run = log.context.run(pinned([_build_rsigma(log.context), RULES, log.input, seconds]))
    log.check()
    return replace(run, seconds=float(seconds.read_text()))


def on_rsigma(mix: str, context: Context) -> None:
    if not _has_rules():
        return
    if not shutil.which("cargo"):
        print("  skipped: rsigma needs cargo, with Rust 1.100")
        return
    log = WindowsLog(context, mix)
    runs = context.race({"weir": log.replay, "load": log.load, "rsigma": partial(_rsigma, log)}, 15)
    seconds = after_loading(runs["weir"], runs["load"])
    context.report(
        f"peers-sigma-{mix}",
        speed("weir", log.events, seconds, runs["weir"].peak),
        speed("rsigma", log.events, runs["rsigma"].seconds, runs["rsigma"].peak),
        Figure("weir / rsigma", runs["rsigma"].seconds / seconds, "", at_least=3),
    )

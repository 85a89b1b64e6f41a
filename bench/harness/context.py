"""What every row needs: settings, timed commands and a place for its figures."""

import json
import os
import re
import shlex
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
ROOT = BENCH.parent
CORES = sorted(os.sched_getaffinity(0))

MOST_ROUNDS = 7

Command = Sequence[str | int | Path]


class Failure(Exception):
    """A row has no figure: a program failed, or its records were wrong."""


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_bytes: int = 0
    serial_percent: float = 0  # As `weir replay` reports it, if it does.

    @property
    def peak(self) -> str:
        return f"{self.peak_bytes / 1e6:,.0f} MB"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    note: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def missed(self) -> bool:
        too_low = self.at_least is not None and self.value < self.at_least
        return too_low or (self.at_most is not None and self.value > self.at_most)

    def __str__(self) -> str:
        limits = {">=": self.at_least, "<=": self.at_most}
        target = "".join(f"target {sign} {limit:g}" for sign, limit in limits.items() if limit is not None)
        verdict = "MISS" if self.missed else ""
        return (
            f"  {self.name:<24}{self.value:>8.3f} {self.unit:<20}{target:<16}{verdict:<6}{self.note}".rstrip()
        )


def speed(name: str, events: int, seconds: float, note: str = "") -> Figure:
    return Figure(name, events / seconds / 1e6, "M events/s", note)


def pinned(command: Command, cores: int = 1) -> Command:
    # The first core takes most interrupts, so measured programs get the last ones.
    return ["taskset", "-c", ",".join(map(str, CORES[-cores:])), *command]


@dataclass(eq=False)
class Context:
    build: Path
    events: int
    repeats: int | None
    show_commands: bool
    figures: dict[str, list[Figure]] = field(default_factory=dict)
    _shown: set[str] = field(default_factory=set)

    @property
    def weir(self) -> Path:
        return self.build / "weir"

    @property
    def folder(self) -> Path:
        return ROOT / "build" / "bench"

    @property
    def records(self) -> Path:
        return self.folder / "records.jsonl"

    @property
    def nothing(self) -> Path:
        """An input with no events."""
        path = self.folder / "empty.jsonl"
        path.touch()
        return path

    def tool(self, name: str) -> Path:
        return self.build / "bench" / f"bench_{name}"

    def words(self, command: Command) -> list[str]:
        words = [str(word) for word in command]
        line = shlex.join(words)
        if self.show_commands and line not in self._shown:
            self._shown.add(line)
            print(f"  $ {line}", flush=True)
        return words

    def run(self, command: Command) -> Run:
        """Times a command from start to exit. Its output replaces `records`."""
        # A child of this process would report this process's peak memory if that was higher.
        usage = self.folder / "usage.txt"
        timed = ["/usr/bin/time", "-f", "%U %S %M", "-o", str(usage), *self.words(command)]
        with self.records.open("wb") as output:
            start = time.perf_counter()
            done = subprocess.run(timed, stdout=output, stderr=subprocess.PIPE, text=True)
            seconds = time.perf_counter() - start
        if done.returncode != 0:
            said = done.stderr[:2000] or self.records.read_text(errors="replace")[:2000]
            raise Failure(f"{shlex.join(map(str, command))} ended with {done.returncode}:\n{said}")
        user, system, kibibytes = usage.read_text().split()
        serial = re.search(r"([\d.]+)% of the work was serial", done.stderr)
        return Run(
            seconds, float(user) + float(system), int(kibibytes) * 1024, float(serial[1]) if serial else 0
        )

    def floor(self, source: Path, events: int) -> Run:
        run = self.run(pinned([self.tool("parse"), source]))
        if int(self.records.read_text()) != events:
            raise Failure(f"the floor did not parse {events:,} objects in {source}")
        return run

    def race(self, contenders: Mapping[str, Callable[[], Run]], seconds: float = 7) -> dict[str, Run]:
        """Runs the contenders in turn, so that noise hits all alike, and keeps the best of each.

        Unless the number of rounds was given, none begins once the runs have taken `seconds`.
        """
        rounds: list[dict[str, Run]] = []
        while len(rounds) < (self.repeats or MOST_ROUNDS):
            rounds.append({name: run() for name, run in contenders.items()})
            if not self.repeats and sum(run.seconds for runs in rounds for run in runs.values()) > seconds:
                break
        return {
            name: Run(
                min(runs[name].seconds for runs in rounds),
                min(runs[name].cpu_seconds for runs in rounds),
                max(runs[name].peak_bytes for runs in rounds),
                min(runs[name].serial_percent for runs in rounds),
            )
            for name in contenders
        }

    def report(self, row: str, *figures: Figure) -> None:
        self.figures.setdefault(row, []).extend(figures)
        print(*figures, sep="\n", flush=True)

    def save(self) -> None:
        results = {row: [asdict(figure) for figure in figures] for row, figures in self.figures.items()}
        (self.folder / "results.json").write_text(json.dumps(results, indent=1) + "\n")

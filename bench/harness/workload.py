"""A rule set with its input and its expected records."""

import hashlib
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from .context import BENCH, Context, Failure, Run, pinned
from .records import check_records

FIVE = ("filter", "enrich", "threshold", "sequence", "absence")


@dataclass
class Workload:
    context: Context
    folder: Path
    name: str
    events: int
    with_time: bool = True
    _checked: set[bytes] = field(default_factory=set)

    def __post_init__(self) -> None:
        # Rules read their lists from beside themselves.
        fixed = BENCH / "rules" / self.rules.name
        if fixed.exists():
            shutil.copy(fixed, self.rules)
        if not self.expected.exists():
            raise Failure(f"{self.events:,} events are too few for {self.name} to fire")

    @property
    def input(self) -> Path:
        return self.folder / "input.jsonl"

    @property
    def rules(self) -> Path:
        return self.folder / f"{self.name}.yaml"

    @property
    def expected(self) -> Path:
        return self.folder / f"{self.name}.expected"

    def describe(self) -> None:
        with self.expected.open("rb") as lines:
            records = sum(1 for _ in lines)
        size = self.input.stat().st_size / self.events
        print(
            f"  {self.name}: {self.events:,} events of {size:.0f} bytes, {records / self.events:.1%} fire",
            flush=True,
        )

    def check(self) -> None:
        """Checks the records of the last run."""
        digest = hashlib.sha256(self.context.records.read_bytes()).digest()
        if digest not in self._checked:
            check_records(self.context.records, self.expected, self.with_time)
            self._checked.add(digest)

    def floor(self) -> Run:
        return self.context.floor(self.input, self.events)

    def replay(self, workers: int = 1) -> Run:
        run = self._replay(self.input, workers)
        self.check()
        return run

    def load(self) -> Run:
        """Starts, loads the rules and stops."""
        return self._replay(self.context.nothing, 1)

    def _replay(self, source: Path, workers: int) -> Run:
        return self.context.run(
            pinned([self.context.weir, "replay", "--workers", workers, self.rules, source], workers)
        )


def generate(context: Context, stream: str, events: int) -> Path:
    """Generates a stream's folder, unless it is there from the same generator."""
    folder = context.folder / f"{stream}-{events}"
    sources = b"".join(path.read_bytes() for path in sorted((BENCH / "generate").iterdir()))
    stamp = folder / f"made-by-{hashlib.sha256(sources).hexdigest()[:16]}"
    if not stamp.exists():
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir()
        context.run([context.tool("generate"), stream, events, folder])
        # Or the kernel would write it out during the measurements.
        context.run(["sync", folder / "input.jsonl"])
        stamp.touch()
    return folder


def generated(context: Context, stream: str, rules: str = "", events: int = 0) -> Workload:
    events = events or context.events
    workload = Workload(context, generate(context, stream, events), rules or stream, events)
    workload.describe()
    # Or the first contender, which is the floor, might have to read it from the disk.
    context.run(["wc", "-l", workload.input])
    return workload

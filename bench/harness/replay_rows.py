"""The rows that go through `weir replay`."""

import json
from dataclasses import dataclass
from functools import partial

from .context import CORES, ROOT, Context, Failure, Figure, Run, speed
from .workload import Workload, generated

AGGREGATES = "count count-if sum avg stddev min max oldest newest distinct percentile collect collect-newest"


@dataclass(frozen=True)
class Wide:
    stream: str
    rules: str = ""  # By default, named as the row is.
    keys: int = 1  # How many different keys route its events.
    fewer_events: int = 1
    loads_list: bool = False


WIDTH = {
    **dict.fromkeys(AGGREGATES.split(), Wide("payments")),
    "tumbling": Wide("payments"),
    "state-window": Wide("payments"),
    "hot-key": Wide("hot-key"),
    "hundred-rules": Wide("payments", keys=5),
    "join-three": Wide("joins"),
    "join-in": Wide("joins"),
    "churn": Wide("churn"),
    "chain": Wide("payments", keys=2),
    "derive": Wide("churn"),
    **dict.fromkeys(["list-values", "list-networks", "list-domains"], Wide("lists", loads_list=True)),
    "rfc3339": Wide("rfc3339", "threshold"),
    "small-events": Wide("small-events", "threshold"),
    "large-events": Wide("large-events", "threshold", fewer_events=20),
    "all-fire": Wide("payments"),
    "whole-facts": Wide("payments"),
    "unsorted": Wide("unsorted", "threshold"),
}
WIDTH_TARGET = 0.2
WIDTH_SECONDS = 2.5
JOURNAL = ROOT.parent / "shared" / "data" / "logs" / "journald_rhel9.jsonl"


def after_loading(whole: Run, load: Run) -> float:
    if whole.seconds <= load.seconds:
        raise Failure("too few events to tell their time from that of loading the rules")
    return whole.seconds - load.seconds


def _report_speeds(
    row: str, workload: Workload, runs: dict[str, Run], target: float, scaling: float | None = None
) -> None:
    report = partial(workload.context.report, row)
    load = runs.get("load", Run(0, 0))
    one = after_loading(runs["one"], load)
    report(speed("floor", workload.events, runs["floor"].seconds))
    if "load" in runs:
        report(Figure("loading", load.seconds, "s", "left out of the speeds"))
    report(
        speed("1 worker", workload.events, one, runs["one"].peak),
        Figure("1 worker / floor", runs["floor"].seconds / one, "", at_least=target),
    )
    if "two" in runs:
        two = after_loading(runs["two"], load)
        report(
            speed("2 workers", workload.events, two, runs["two"].peak),
            Figure("2 workers / 1 worker", one / two, "", at_least=scaling),
        )
        if scaling and runs["two"].serial_percent:
            report(Figure("serial share", runs["two"].serial_percent, "%"))


def core(name: str, context: Context) -> None:
    workload = generated(context, name)
    contenders = {"floor": workload.floor, "one": workload.replay}
    if len(CORES) > 1:
        contenders["two"] = partial(workload.replay, 2)
    _report_speeds(name, workload, context.race(contenders), 0.7 if name == "filter" else 0.45, scaling=1.7)


def against_floor(row: str, workload: Workload, target: float, loads_list: bool = False) -> None:
    contenders = {"floor": workload.floor, "one": workload.replay}
    if loads_list:
        contenders["load"] = workload.load
    runs = workload.context.race(contenders, WIDTH_SECONDS)
    if len(CORES) > 1:
        runs["two"] = workload.replay(2)  # It has no target, so once is enough.
    _report_speeds(row, workload, runs, target)


def width(name: str, context: Context) -> None:
    row = WIDTH[name]
    for events in (context.events // 10 // row.fewer_events, context.events // row.fewer_events):
        workload = generated(context, row.stream, row.rules or name, events)
        against_floor(f"{name} {events}", workload, WIDTH_TARGET / row.keys, loads_list=row.loads_list)


def journald(context: Context) -> None:
    """A real journal, repeated."""
    if not JOURNAL.exists():
        print(f"  skipped: there is no {JOURNAL}")
        return
    text = JOURNAL.read_bytes()
    entries = [json.loads(line) for line in text.splitlines()]
    expected = "".join(
        json.dumps({"rule": "journald", "data": {"program": program, "message": entry["MESSAGE"]}}) + "\n"
        for entry in entries
        if (program := entry.get("SYSLOG_IDENTIFIER")) != "kernel"
        and int(entry.get("PRIORITY", 7)) <= 4
        and "failed" in entry["MESSAGE"].lower()
    )
    fewer = max(1, context.events // 50 // len(entries))
    folder = context.folder / "journald"
    folder.mkdir(exist_ok=True)
    for copies in (fewer, 10 * fewer):
        (folder / "input.jsonl").write_bytes(text * copies)
        (folder / "journald.expected").write_text(expected * copies)
        workload = Workload(context, folder, "journald", copies * len(entries), with_time=False)
        workload.describe()
        against_floor(f"journald {workload.events}", workload, WIDTH_TARGET)


def many_rules(kind: str, context: Context) -> None:
    stream = "filter" if kind == "filter" else "messages"
    few, many = (generated(context, stream, f"{kind}-{count}") for count in (10, 10_000))
    runs = context.race(
        {"few": few.replay, "many": many.replay, "load few": few.load, "load many": many.load}
    )
    few_seconds = after_loading(runs["few"], runs["load few"])
    many_seconds = after_loading(runs["many"], runs["load many"])
    context.report(
        f"rules-{kind}",
        speed("10 rules", few.events, few_seconds, runs["few"].peak),
        speed("10,000 rules", many.events, many_seconds, runs["many"].peak),
        Figure("time per event", many_seconds / few_seconds, "times that of 10", at_most=1.5),
        Figure("loading 10,000", runs["load many"].seconds, "s", at_most=1),
    )


def memory(kind: str, context: Context) -> None:
    """How peak memory grows with what is stored, which leaves out the program and its buffers."""
    row = f"memory-{kind}"
    less, more = (
        generated(context, "stored", row, events) for events in (context.events // 10, context.events)
    )
    grown = more.replay().peak_bytes - less.replay().peak_bytes
    stored = 0.99 * (more.events - less.events)
    context.report(row, Figure(f"each stored {kind}", grown / stored, "bytes", at_most=96))

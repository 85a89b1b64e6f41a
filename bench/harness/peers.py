"""Other engines on the same input. Each times itself, leaving out start-up and the compiling of its rules."""

import re
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from .context import BENCH, Command, Context, Figure, Run, pinned, speed
from .manners import SIZES, Dinner
from .workload import Workload, generated

SOURCES = BENCH / "peers"
RULE_SUFFIXES = {"Esper": "epl", "Drools": "drl", "CLIPS": "clp"}
# On one core the serial collector is the fastest, and a large young generation seldom needs it.
JAVA = "java -XX:+UseSerialGC -Xms4g -Xmx4g -Xmn2g -XX:+UseTransparentHugePages"


@cache
def _build(context: Context, on_jvm: bool) -> Command:
    folder, run = context.folder, context.run
    if on_jvm:
        project = folder / "jvm"
        shutil.copytree(SOURCES / "jvm", project, dirs_exist_ok=True)
        run(["mvn", "--batch-mode", "--quiet", "--file", project, "compile", "dependency:copy-dependencies"])
        return [*JAVA.split(), "-cp", f"{project}/target/classes:{project}/target/dependency/*", "peers.Main"]
    run(["g++", "-std=c++23", "-O2", SOURCES / "clips.cpp", "-lclips", "-lsimdjson", "-o", folder / "clips"])
    return [folder / "clips"]


def _rules(peer: str, workload: Workload) -> Path:
    """The peer's rules, with any template in them filled in from the generator's constants."""
    source = SOURCES / "rules" / f"{workload.name}.{RULE_SUFFIXES[peer]}"
    parts = re.split(r".* for each rule\n", source.read_text())
    if len(parts) == 1:
        return source
    head, template = parts
    fields = ("name", "service", "method", "prefix", "latency")
    constants = (workload.folder / f"{workload.name}.txt").read_text().splitlines()
    rules = workload.folder / source.name
    rules.write_text(
        head
        + "".join(template.format_map(dict(zip(fields, line.split(), strict=True))) for line in constants)
    )
    return rules


def _run(context: Context, peer: str, name: str, rules: Path, source: Path, check: Callable[[], None]) -> Run:
    program = _build(context, on_jvm=peer != "CLIPS")
    engine = [] if peer == "CLIPS" else [peer.lower()]
    seconds = context.folder / "seconds.txt"
    run = context.run(pinned([*program, *engine, name, rules, source, seconds]))
    check()
    return replace(run, seconds=float(seconds.read_text()))


def on_workload(name: str, context: Context) -> None:
    workload = generated(context, name)
    peers = {
        peer: partial(_run, context, peer, name, _rules(peer, workload), workload.input, workload.check)
        for peer in RULE_SUFFIXES
    }
    runs = context.race({"floor": workload.floor, "weir": workload.replay, **peers})
    lead = min(runs[peer].seconds for peer in peers) / runs["weir"].seconds
    context.report(
        f"peers-{name}",
        *(speed(who, workload.events, run.seconds) for who, run in runs.items()),
        Figure("weir / fastest peer", lead, "", at_least=None if name == "filter" else 3),
    )


def on_manners(context: Context) -> None:
    for size in SIZES:
        dinner = Dinner(context, size)
        clips = partial(
            _run, context, "CLIPS", "manners", SOURCES / "rules" / "manners.clp", dinner.input, dinner.check
        )
        runs = context.race({"weir": dinner.replay, "CLIPS": clips})
        context.report(
            "peers-manners",
            *(Figure(f"{who}, {size} guests", run.seconds, "s", run.peak) for who, run in runs.items()),
            Figure("speed, weir / CLIPS", runs["CLIPS"].seconds / runs["weir"].seconds, "", at_least=3),
        )

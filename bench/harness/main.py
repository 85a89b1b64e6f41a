"""Measures weir, and checks the records of every run. See docs/performance.md."""

import argparse
import subprocess
import textwrap
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import daemon_rows, kafka_rows, manners, peers, replay_rows, sigma_rows, state_rows
from .context import ROOT, Context, Failure
from .workload import FIVE

Rows = dict[str, Callable[[Context], None]]

GROUPS: dict[str, Rows] = {
    "core": {name: partial(replay_rows.core, name) for name in FIVE},
    "daemon": {
        **{f"tcp-{name}": partial(daemon_rows.tcp, name) for name in FIVE},
        "udp": daemon_rows.udp,
        "latency": daemon_rows.latency,
        "idle": daemon_rows.idle,
    },
    "state": {
        **{f"state-{name}": partial(state_rows.throughput, name) for name in FIVE},
        "state-latency": partial(daemon_rows.latency, state=True),
        "state-idle": partial(daemon_rows.idle, state=True),
        **{f"restore-{kind}": partial(state_rows.stored, kind) for kind in ("event", "wait", "entity")},
        "reload": state_rows.reload,
    },
    "rules": {
        f"rules-{kind}": partial(replay_rows.many_rules, kind) for kind in ("filter", "contains", "regex")
    },
    "sigma": {f"sigma-{mix}": partial(sigma_rows.on_floor, mix) for mix in sigma_rows.MIXES},
    "memory": {f"memory-{kind}": partial(replay_rows.memory, kind) for kind in ("event", "wait", "entity")},
    "width": {
        **{name: partial(replay_rows.width, name) for name in replay_rows.WIDTH},
        "journald": replay_rows.journald,
        "connections": daemon_rows.connections,
        "manners": manners.manners,
    },
    "kafka": {
        **{f"kafka-{name}": partial(kafka_rows.throughput, name) for name in FIVE},
        "kafka-steady": kafka_rows.steady,
        **{f"takeover-{kind}": partial(kafka_rows.takeover, kind) for kind in ("event", "wait", "entity")},
    },
    "peers": {
        **{f"peers-{name}": partial(peers.on_workload, name) for name in FIVE},
        "peers-manners": peers.on_manners,
        **{f"peers-sigma-{mix}": partial(sigma_rows.on_rsigma, mix) for mix in sigma_rows.MIXES},
    },
}
ROWS = {name: row for rows in GROUPS.values() for name, row in rows.items()}
SELECTIONS = {
    **{name: {name: row} for name, row in ROWS.items()},
    **GROUPS,
    "all": {
        name: row
        for group, rows in GROUPS.items()
        if group not in ("kafka", "peers")
        for name, row in rows.items()
    },
}


def _arguments() -> argparse.Namespace:
    listing = "\n".join(
        textwrap.fill(
            " ".join(rows),
            100,
            initial_indent=f"  {group:<8}",
            subsequent_indent=" " * 10,
            break_on_hyphens=False,
        )
        for group, rows in GROUPS.items()
    )
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog=f"groups and their rows (`all` is every group but kafka and peers):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", default=["core"], metavar="NAME", help="rows or groups (core)")
    parser.add_argument("--events", type=int, default=3_000_000, help="in a full-size stream (%(default)s)")
    parser.add_argument("--repeats", type=int, help="runs to take the best of (as fit in a few seconds)")
    parser.add_argument("--commands", action="store_true", help="print each command, to profile it")
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "release", help="the build to measure")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in SELECTIONS]:
        parser.error(f"there is no row or group named {unknown[0]}; --help lists them")
    if arguments.events < 20_000 or (arguments.repeats is not None and arguments.repeats < 1):
        parser.error("--events must be at least 20000, and --repeats at least 1")
    return arguments


def main() -> int:
    arguments = _arguments()
    context = Context(arguments.build.resolve(), arguments.events, arguments.repeats, arguments.commands)
    context.folder.mkdir(parents=True, exist_ok=True)
    if subprocess.run(["cmake", "--build", context.build, "--target", "bench_tools"]).returncode != 0:
        return 1
    failed = []
    start = time.monotonic()
    for name, row in {
        name: row for chosen in arguments.names for name, row in SELECTIONS[chosen].items()
    }.items():
        print(f"\n{name}", flush=True)
        try:
            row(context)
        except (Failure, OSError) as failure:
            print(f"  FAILED: {failure}")
            failed.append(name)
        context.save()
    missed = [row for row, figures in context.figures.items() if any(figure.missed for figure in figures)]
    print(f"\nTook {time.monotonic() - start:.0f} s")
    print(f"Missed a target: {', '.join(missed) or 'none'}\nFailed: {', '.join(failed) or 'none'}")
    return 1 if failed else 0

#!/usr/bin/env python3
"""Draws the results of `./dev bench peers` as an SVG: bench/chart.py > docs/peers.svg"""

import json
import sys
from pathlib import Path

from harness.context import ROOT
from harness.workload import FIVE

COLOURS = {"floor": "#c4c9d0", "weir": "#0b62d6", "Esper": "#d98a1f", "Drools": "#3f9a6b", "CLIPS": "#9a6bbd"}
TITLE = "Million events per second on one core, from JSON to records"
LABELS = {"floor": "parsing alone"}
WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 720, 190, 50, 44, 16, 16


def chart(speeds: dict[str, dict[str, float]]) -> str:
    scale = (WIDTH - LEFT - RIGHT) / max(max(bars.values()) for bars in speeds.values())
    shapes = []
    y = TOP
    for workload, bars in speeds.items():
        shapes.append(f'<text x="12" y="{y + 11}" font-weight="bold">{workload}</text>')
        for who, speed in bars.items():
            length = speed * scale
            shapes += [
                f'<text x="{LEFT - 8}" y="{y + 11}" text-anchor="end">{LABELS.get(who, who)}</text>',
                f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="{BAR - 3}" fill="{COLOURS[who]}"/>',
                f'<text x="{LEFT + length + 6:.1f}" y="{y + 11}">{speed:.2f}</text>',
            ]
            y += BAR
        y += GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" viewBox="0 0 {WIDTH} {y}"',
            ' font-family="sans-serif" font-size="12" fill="#1f2328">',
            '<rect width="100%" height="100%" fill="white"/>',
            f'<text x="12" y="24" font-size="14">{TITLE}</text>',
            *shapes,
            "</svg>",
        ]
    )


def main() -> None:
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "build" / "bench" / "results.json"
    results = json.loads(path.read_text()) if path.exists() else {}
    speeds = {
        name: {
            figure["name"]: figure["value"]
            for figure in results.get(f"peers-{name}", [])
            if figure["name"] in COLOURS
        }
        for name in FIVE
    }
    if not all(speeds.values()):
        sys.exit(f"{path} lacks the peers' results: run ./dev bench peers first")
    print(chart(speeds))


if __name__ == "__main__":
    main()

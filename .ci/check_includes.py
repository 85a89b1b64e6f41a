"""Checks that includes point only down the layers of src/."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the top. Folders of one layer do not include each other.
LAYERS = [
    {"cli"},
    {"daemon"},
    {"kafka"},
    {"sources", "sinks", "metrics", "store"},
    {"io"},
    {"pipeline"},
    {"rete"},
    {"compiler"},
    {"sigma"},
    {"rules"},
    {"expr"},
    {"core"},
]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}
# The other public headers are plain data, and count as core.
PUBLIC_HEADERS = {"weir/engine.h": "pipeline", "weir/rules.h": "compiler"}


def folder_of(name: str) -> str:
    first = name.split("/")[0]
    return PUBLIC_HEADERS.get(name, "core") if first == "weir" else first


def problems(name: str, text: str) -> Iterator[str]:
    own = folder_of(name)
    if own not in DEPTH:
        yield f"{name}: {own} is in no layer"
        return
    for included in re.findall(r'^\s*#\s*include\s*"([^"]+)"', text, re.MULTILINE):
        other = folder_of(included)
        if name.startswith("weir/") and not included.startswith("weir/"):
            yield f"{name}: a public header includes the private {included}"
        elif other != own and DEPTH.get(other, -1) <= DEPTH[own]:
            yield f"{name}: includes {included}, which is not below {own}"


def main() -> None:
    root = Path(__file__).resolve().parents[1]
    found = [
        problem
        for top in (root / "src", root / "include")
        for path in sorted(top.rglob("*"))
        if path.suffix in (".h", ".cpp")
        for problem in problems(path.relative_to(top).as_posix(), path.read_text(encoding="utf-8"))
    ]
    if found:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()

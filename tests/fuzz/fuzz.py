"""Runs all the fuzzers at once: fuzz.py BUILD_FOLDER SECONDS. Their corpora, logs and findings stay there."""

import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
MAX_INPUT_BYTES = {"config": 4096, "expression": 1024, "framer": 4096, "rules": 4096}
EXPRESSION_KEYS = {"where", "test", "let", "emit", "set", "compute", "message", "each", "by"}


def texts(*patterns):
    return [path.read_bytes() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def strings_in(node, wanted=False):
    """The strings at any depth under EXPRESSION_KEYS."""
    if isinstance(node, dict):
        for key, value in node.items():
            yield from strings_in(value, wanted or key in EXPRESSION_KEYS)
    elif isinstance(node, list):
        for item in node:
            yield from strings_in(item, wanted)
    elif wanted and isinstance(node, str):
        yield node


def seeds():
    """Pairs of a fuzzer and an input, from the repository's rules, configurations and manual."""
    files = texts("config/**/*.yaml", "deploy/**/weir.yaml", "tests/cases/*.yaml", "bench/rules/*.yaml")
    blocks = [block for page in texts("docs/*.md") for block in re.findall(rb"```yaml\n(.*?)```", page, re.S)]
    for text in files + blocks + texts("tests/bad_rules/*.yaml"):
        if re.search(rb"^(sources|sinks):", text, re.M):
            yield "config", text
            yield "config", re.sub(rb"(?m)^rules:.*", b"rules: [.]", text)  # A path that exists.
        else:
            yield "rules", text.split(b"\ntests:")[0]
    for code in re.findall(rb"`([^`\n]+)`", (ROOT / "docs/expressions.md").read_bytes()):
        yield "expression", code
    for document in (document for text in files for document in yaml.safe_load_all(text)):
        for expression in strings_in([document.get("types"), document.get("rules")]):
            yield "expression", expression.encode()
        for test in document.get("tests", [])[:2]:
            if isinstance(objects := test.get("input"), list):
                yield "framer", "\n".join(json.dumps(item, default=str) for item in objects[:4]).encode()
                for wrapped in objects[:2], {"a": {"b": objects[:2]}}:
                    yield "framer", json.dumps(wrapped, default=str, indent=1).encode()


def start(build, name, seconds):
    with open(build / name / "log", "wb") as log:
        return subprocess.Popen(
            [
                build / f"tests/fuzz/fuzz_{name}",
                f"-max_total_time={seconds}",
                f"-max_len={MAX_INPUT_BYTES[name]}",
                "-timeout=30",
                "-print_final_stats=1",
                "corpus",
            ],
            cwd=build / name,
            stderr=log,
        )


def report(name, folder, status):
    log = (folder / "log").read_text(errors="replace")
    executions = re.search(r"number_of_executed_units: (\d+)", log)
    edges = re.findall(r" cov: (\d+)", log)
    figures = (
        f"{int(executions[1]) if executions else 0:>11,} executions {edges[-1] if edges else 0:>6} edges"
    )
    print(f"{name:<11}{figures}  {f'FAILED: see {folder}/log' if status else 'nothing found'}")


def main():
    build, seconds = Path(sys.argv[1]).resolve(), int(sys.argv[2])
    for name, seed in seeds():
        corpus = build / name / "corpus"
        corpus.mkdir(parents=True, exist_ok=True)
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    fuzzers = {name: start(build, name, seconds) for name in MAX_INPUT_BYTES}
    for name, fuzzer in fuzzers.items():
        report(name, build / name, fuzzer.wait())
    sys.exit(any(fuzzer.returncode for fuzzer in fuzzers.values()))


if __name__ == "__main__":
    main()

"""Compares records with the expected ones: rule, time and data of each, in any order."""

import json
import re
from collections import Counter
from datetime import datetime
from pathlib import Path

from .context import Failure

_ID = re.compile(rb',"id":"[0-9a-f]{16}"')
_TIME = re.compile(rb'("time":"[^".]*)(?:\.0+|(\.\d*?)0*)Z"')


def _real(text: str) -> float | int:
    number = float(text)
    return int(number) if number.is_integer() else float(f"{number:.9g}")


def _lines(path: Path) -> Counter[bytes]:
    return Counter(_TIME.sub(rb'\1\2Z"', _ID.sub(b"", path.read_bytes())).splitlines())


def _meanings(lines: Counter[bytes], with_time: bool) -> Counter[str]:
    meanings: Counter[str] = Counter()
    for line, copies in lines.items():
        try:
            record = json.loads(line, parse_float=_real)
        except ValueError as error:
            raise Failure(f"a record is not JSON: {line!r}") from error
        time = record.pop("time", None)
        if with_time:
            is_text = isinstance(time, str)
            record["time"] = round(datetime.fromisoformat(time).timestamp() * 1000) if is_text else time
        meanings[json.dumps(record, sort_keys=True)] += copies
    return meanings


def check_records(actual: Path, expected: Path, with_time: bool = True) -> None:
    got, wanted = _lines(actual), _lines(expected)
    # Only the lines that are spelled differently need to be parsed.
    extra, missing = _meanings(got - wanted, with_time), _meanings(wanted - got, with_time)
    if extra != missing:
        problems = {"not expected": extra - missing, "missing": missing - extra}
        raise Failure(
            f"the records in {actual} differ from {expected}"
            + "".join(
                f"\n    {lines.total():,} {how}, like {next(iter(lines))}"
                for how, lines in problems.items()
                if lines
            )
        )

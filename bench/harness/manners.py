"""Miss Manners. Many seatings are right, so the check is of the seating itself."""

import json
import random
from pathlib import Path

from .context import ROOT, Context, Failure, Figure, Run, pinned

SIZES = (128, 256)


class Dinner:
    def __init__(self, context: Context, size: int) -> None:
        self._context = context
        # As in the classic data, each guest has two or three of three hobbies.
        chooser = random.Random(size)
        sexes = chooser.sample(["f", "m"] * (size // 2), size)
        self._guests = {
            f"n{number}": (sex, chooser.sample(["h1", "h2", "h3"], chooser.choice([2, 3])))
            for number, sex in enumerate(sexes)
        }
        objects: list[dict[str, object]] = [
            {"kind": "guest", "name": name, "sex": sex, "hobby": hobby}
            for name, (sex, hobbies) in self._guests.items()
            for hobby in hobbies
        ]
        objects += [
            {"kind": "table", "seats": size},
            {"kind": "counter", "n": 1},
            {"kind": "context", "state": "start"},
        ]
        self.input: Path = context.folder / f"manners-{size}.jsonl"
        self.input.write_text("".join(json.dumps(item) + "\n" for item in objects))

    def check(self) -> None:
        records = [json.loads(line)["data"] for line in self._context.records.read_text().splitlines()]
        seating = sorted((record["seat"], record["name"]) for record in records)
        names = [name for _, name in seating]
        if [seat for seat, _ in seating] != list(range(1, len(self._guests) + 1)) or set(names) != set(
            self._guests
        ):
            raise Failure(f"{self._context.records} does not give each guest one seat")
        for left, right in zip(names, names[1:], strict=False):
            (left_sex, left_hobbies), (right_sex, right_hobbies) = self._guests[left], self._guests[right]
            if left_sex == right_sex or not set(left_hobbies) & set(right_hobbies):
                raise Failure(f"{left} and {right} may not sit together")

    def replay(self) -> Run:
        rules = ROOT / "tests" / "cases" / "manners.yaml"
        run = self._context.run(pinned([self._context.weir, "replay", "--workers", 1, rules, self.input]))
        self.check()
        return run


def manners(context: Context) -> None:
    for size in SIZES:
        run = context.race({"weir": Dinner(context, size).replay})["weir"]
        context.report("manners", Figure(f"{size} guests", run.seconds, "s", run.peak))

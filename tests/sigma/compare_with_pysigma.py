"""Compares weir's verdicts with those of pySigma's SQLite backend: compare_with_pysigma.py WEIR RULES [SEED]

weir runs with all the rules loaded. Each rule is compared on the events that were made for it.
"""

import ipaddress
import json
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from near_events import EventMaker
from sigma.backends.sqlite import sqliteBackend
from sigma.collection import SigmaCollection

EVENTS_PER_RULE = 8
DAMAGED_COPIES = 3


class Backend(sqliteBackend):
    """The stock backend tests a network by the start of the text, and so takes `10.0.0.0x` for an address."""

    def convert_condition_field_eq_val_cidr(self, cond, state):
        return f"in_network({self.escape_and_quote_field(cond.field)}, '{cond.value.network}')"


def in_network(text, network):
    try:
        return ipaddress.ip_address(text) in ipaddress.ip_network(network)
    except ValueError:
        return False


def make_events(rule, maker):
    events = []
    for _ in range(EVENTS_PER_RULE):
        event = maker.make(maker.dice.choice(rule.detection.parsed_condition).parsed)
        events += [event, *(maker.damage(event) for _ in range(DAMAGED_COPIES))]
    return events


def as_column(value):
    return json.dumps(value) if isinstance(value, bool) else value


def sqlite_matches(backend, rule, events):
    """The indexes of the events that the rule's queries select."""
    fields = sorted({*backend.required_fields(rule), "fulltext"})
    database = sqlite3.connect(":memory:")
    database.create_function(
        "regexp", 2, lambda regex, text: text is not None and bool(re.search(regex, text))
    )
    database.create_function("in_network", 2, in_network)
    database.execute(f"CREATE TABLE logs ({', '.join(f'`{field}` TEXT COLLATE NOCASE' for field in fields)})")
    for event in events:
        row = {field: as_column(value) for field, value in event.items()}
        row["fulltext"] = "\n".join(map(str, row.values()))
        database.execute(
            f"INSERT INTO logs VALUES ({', '.join('?' * len(fields))})", [row.get(f) for f in fields]
        )
    queries = [query.replace("SELECT *", "SELECT rowid - 1", 1) for query in backend.convert_rule(rule)]
    return {index for query in queries for (index,) in database.execute(query)}


def weir_matches(weir, rules, sources, lines):
    """Pairs of a rule's id and a case that was made for that rule."""
    entries = [json.loads(source) | {"where": {"_source": number}} for source, number in sources.items()]
    with tempfile.TemporaryDirectory() as folder:
        mapping, events = Path(folder, "mapping.yaml"), Path(folder, "events.jsonl")
        mapping.write_text(yaml.safe_dump({"logsources": entries}))
        events.write_text("".join(lines))
        command = [weir, "replay", rules, events, "--sigma-mapping", mapping]
        result = subprocess.run(command, capture_output=True, check=True)
    records = map(json.loads, result.stdout.split(b"\n")[:-1])
    return {(record["labels"]["id"], record["data"]["event"]["_case"]) for record in records}


def main(weir, folder, seed="1"):
    maker = EventMaker(random.Random(seed))
    backend = Backend(collate_nocase=True, fulltext_field="fulltext")
    sources, lines, expected = {}, [], []
    for path in sorted(Path(folder).rglob("*.yml")):
        for rule in SigmaCollection.from_yaml(path.read_text()).rules:
            source = json.dumps(
                {part: getattr(rule.logsource, part) for part in ("product", "category", "service")}
            )
            labels = {"_source": sources.setdefault(source, len(sources))}
            events = [e | labels | {"_case": len(lines) + i} for i, e in enumerate(make_events(rule, maker))]
            matches = sqlite_matches(backend, rule, events)
            expected += [(path, str(rule.id), index in matches) for index in range(len(events))]
            lines += [json.dumps(event, ensure_ascii=maker.dice.random() < 0.5) + "\n" for event in events]

    found = weir_matches(weir, folder, sources, lines)
    wrong = [case for case, (_, rule, matches) in enumerate(expected) if ((rule, case) in found) != matches]
    for case in wrong:
        path, _, matches = expected[case]
        print(f"{path}: only {'pySigma' if matches else 'weir'} matches {lines[case]}", end="")
    hit, missed = ({rule for _, rule, matches in expected if matches == verdict} for verdict in (True, False))
    for rule in sorted(hit ^ missed):
        print(f"{rule}: {'all' if rule in hit else 'none'} of its events match")
    print(
        f"{len(hit | missed)} rules, of which {len(hit & missed)} had both verdicts; {len(expected)} events, "
        f"of which {sum(matches for _, _, matches in expected)} match; {len(wrong)} disagreements"
    )
    return 1 if wrong or not hit & missed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

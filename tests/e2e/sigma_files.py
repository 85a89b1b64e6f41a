"""Shared by the tests of Sigma rules."""

import json

import yaml
from replaying import records, write

SYSMON = "Microsoft-Windows-Sysmon/Operational"
PROCESSES = {"product": "windows", "category": "process_creation"}


def documents(*items):
    """A YAML file of documents, each given as text or as a dict."""
    return "---\n".join(
        item if isinstance(item, str) else yaml.safe_dump(item, sort_keys=False) for item in items
    )


def rule(title, selection, logsource=PROCESSES, **more):
    detection = {"selection": selection, "condition": "selection"}
    return {"title": title, "name": title, "logsource": dict(logsource), "detection": detection, **more}


def stamp(seconds):
    return f"2025-01-01T{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}Z"


def evtx(data, seconds=0, channel=SYSMON, event_id=1, section="EventData"):
    system = {
        "Provider": {"#attributes": {"Name": "Some-Provider"}},
        "EventID": event_id,
        "TimeCreated": {"#attributes": {"SystemTime": stamp(seconds)}},
        "Channel": channel,
        "Computer": "host",
    }
    return {"Event": {"System": system, section: data}}


def run(weir, rules, events, *args):
    """The records of a replay that must have no reject and no rule error. `events` are objects or lines."""
    text = "".join((e if isinstance(e, str) else json.dumps(e, ensure_ascii=False)) + "\n" for e in events)
    write(weir, "rules/sigma.yml", documents(*rules))
    result = weir("replay", "rules", write(weir, "in.jsonl", text), *args)
    assert result.returncode == 0, result.stderr
    table = [line.split() for line in result.stderr.split("\n") if line.startswith(" " * 6)]
    assert all(row[1] == "0" for row in table if row[0].isdigit()), result.stderr
    return records(result)


def titles(found):
    return [record["rule"] for record in found]


def refusal(weir, *rules):
    result = weir("check", write(weir, "bad.yml", documents(*rules)))
    assert result.returncode == 2, result.stdout
    return result.stderr

"""Sigma's correlations, and weir's own rules on Sigma matches."""

import json
import random

import pytest
from replaying import records, write
from running_daemon import lines
from sigma_files import documents, evtx, refusal, rule, run, stamp, titles

# Rule `a` matches an event whose `Kind` has an a in it, and so on.
BASES = [rule(kind, {"Kind|contains": kind}) for kind in "abc"]


def correlation(kind, rules, condition=None, title="C", **more):
    body = {"type": kind, "rules": list(rules), "group-by": ["User"], "timespan": "1m", **more}
    return {
        "title": title,
        "name": title,
        "correlation": body | ({"condition": condition} if condition else {}),
    }


def events_of(story):
    """Each word is KIND:SECONDS[:USER[:VALUE]]; a dash leaves the field out."""
    events = []
    for word in story.split():
        kind, seconds, user, value = (word.split(":") + ["", ""])[:4]
        data = {"Kind": kind, "User": user or "ann", "Value": value}
        events.append(evtx({key: text for key, text in data.items() if text != "-"}, int(seconds)))
    return events


def firings(weir, correlations, story, *args):
    """The second and the value of each record of C."""
    found = run(weir, [*correlations, *BASES], events_of(story), "--advance", "1h", *args)
    seconds = {stamp(second): second for second in range(1000)}
    return [(seconds[record["time"]], record["data"]["value"]) for record in found if record["rule"] == "C"]


COUNT = correlation("event_count", "ab", {"gte": 3})
FEW = correlation("event_count", "a", {"lt": 3})
RANGE = correlation("event_count", "a", {"gt": 1, "lte": 3})
VALUES = correlation("value_count", "a", {"field": "Value", "gt": 2})
PAIRS = correlation("value_count", "a", {"field": ["Value", "Kind"], "gte": 2})
SUM = correlation("value_sum", "a", {"field": "Value", "gt": 100})
AVERAGE = correlation("value_avg", "a", {"field": "Value", "gte": 50.5})
MEDIAN = correlation("value_percentile", "a", {"field": "Value", "percentile": 50, "gt": 10})
RARE = correlation("value_percentile", "a", {"field": "Value", "lte": 25})
TOGETHER = correlation("temporal", "abc")
ORDERED = correlation("temporal_ordered", "abc")
CASES = [
    (COUNT, "a:0 b:10 a:59", [(59, 3)]),
    (COUNT, "a:0 a:50 a:70 a:80", [(80, 3)]),
    (COUNT, "a:0:Ann a:0:ANN a:0:ann", [(0, 3)]),
    (COUNT, "a:0 a:1 a:2 a:3 a:61 a:62", [(2, 3), (62, 3)]),
    (COUNT, "a:0 a:10 a:60", []),
    (COUNT, "a:0 a:1 a:2:bob c:3", []),
    (COUNT, "ab:0 ab:1", []),
    (COUNT, "a:0:- a:1:- a:2:-", []),
    (correlation("event_count", "a", {"gte": 2}, **{"group-by": []}), "a:0:ann a:1:bob", [(1, 2)]),
    (FEW, "a:5 a:10", [(65, 2)]),
    (FEW, "a:0 a:0 a:59 a:60", [(120, 1)]),
    (FEW, "a:0 a:1 a:2 a:3", []),
    (RANGE, "a:0 a:1 a:2", [(60, 3)]),
    (RANGE, "a:0 a:1 a:2 a:3 a:4:bob", []),
    (correlation("event_count", "a", {"eq": 2}), "a:0 a:1 a:2:bob a:3:bob a:4:bob", [(60, 2)]),
    (correlation("event_count", "a", {"neq": 2}), "a:0 a:1 a:2:bob", [(62, 1)]),
    (VALUES, "a:0::x a:1::y a:2::y a:3::z", [(3, 3)]),
    (VALUES, "a:0::x a:1::X a:2::y a:3::- a:61::z", []),
    (PAIRS, "a:0::x aa:1::x", [(1, 2)]),
    (PAIRS, "a:0::x a:1::x aa:2::-", []),
    (SUM, "a:0::60 a:1::text a:2::41", [(2, 101)]),
    (SUM, "a:0::60 a:1::40 a:60::60", []),
    (
        correlation("value_sum", "a", {"field": "Value", "lt": 10}),
        "a:0::4 a:1::5 a:2:bob:4 a:3:bob:6",
        [(60, 9)],
    ),
    (AVERAGE, "a:0::1 a:1::100", [(1, 50.5)]),
    (AVERAGE, "a:0::1 a:1::99 a:2::-", []),
    (MEDIAN, "a:0::1 a:1::20 a:2::30", [(2, 20)]),
    (MEDIAN, "a:0::1 a:1::2 a:2::1000", []),
    (RARE, "a:0::x a:1::x a:2::x a:3::y", [(3, 25)]),
    (RARE, "a:0::x a:1::x a:2::y a:3::y", []),
    (TOGETHER, "c:0 a:10 b:59", [(59, 3)]),
    (TOGETHER, "ab:0 c:1", [(1, 3)]),
    (TOGETHER, "a:0 b:1 a:2 b:3", []),
    (TOGETHER, "a:0 b:1 c:60", []),
    (TOGETHER, "a:0 b:1 c:2:bob", []),
    (correlation("temporal", "abc", {"gte": 2}), "a:0 a:1 c:2", [(2, 2)]),
    (correlation("temporal", "ab", {"eq": 2}), "b:0 a:1", [(1, 2)]),
    (ORDERED, "a:0 a:1 c:2 b:3 b:4 c:5 c:6", [(5, 3)]),
    (ORDERED, "a:0 a:30 b:40 c:70", [(70, 3)]),
    (ORDERED, "a:7 b:7 c:7", [(7, 3)]),
    (ORDERED, "a:7 c:7 b:7", []),
    (ORDERED, "b:0 a:1 c:2", []),
    (ORDERED, "a:0 b:50 c:60", []),
    (ORDERED, "a:0 b:1:bob c:2", []),
    (ORDERED, "a:0 bc:1", []),
    (correlation("temporal_ordered", "aab"), "a:0 a:1 b:2 a:3:bob b:4:bob", [(2, 3)]),
    (correlation("temporal_ordered", "ab", **{"group-by": []}), "a:0:ann b:1:bob", [(1, 2)]),
    (correlation("temporal_ordered", "abc", {"gte": 2}), "b:0 a:1 c:2", [(2, 2)]),
    (correlation("temporal_ordered", "abc", {"gte": 2}), "c:0 b:1 a:2", []),
    (correlation("temporal_ordered", "abc", {"gte": 2}), "a:0 c:60 ab:200", []),
    (correlation("temporal_ordered", "abca", {"gt": 2}), "a:0 c:1 a:30:bob b:31 a:40", [(40, 3)]),
    (correlation("temporal_ordered", "abca", {"gt": 2}), "a:0 c:30 a:60", []),
    (correlation("temporal_ordered", "abc", {"lt": 3}), "a:0 c:1 b:2 a:3:bob b:4:bob c:5:bob", [(60, 2)]),
    (correlation("temporal_ordered", "a"), "a:0", [(0, 1)]),
]


@pytest.mark.parametrize(
    ("document", "story", "expected"), CASES, ids=[f"{c['correlation']['type']} {s}" for c, s, _ in CASES]
)
def test_correlation(weir, document, story, expected):
    assert firings(weir, [document], story) == expected


def test_a_record_has_the_group_and_the_last_event(weir):
    events = events_of("a:0 a:1 b:2:Ann")
    [record] = run(weir, [COUNT | {"level": "high"}, *BASES[:2]], events)
    assert record["labels"] == {"level": "high"}
    assert record["data"] == {"group": {"User": "Ann"}, "value": 3, "event": events[2]}


def test_aliases_join_different_fields(weir):
    joined = correlation(
        "temporal", "ab", aliases={"who": {"a": "User", "b": "Value"}}, **{"group-by": ["who"]}
    )
    assert firings(weir, [joined], "a:0:ann b:1:bob:ann") == [(1, 2)]
    assert firings(weir, [joined], "a:0:ann b:1:ann:bob") == []


def test_generate_keeps_the_records_of_the_rules_below(weir):
    inside = correlation("event_count", "a", {"gte": 2}, generate=True)
    plain = correlation("event_count", "a", {"gte": 2})
    for document, expected in [(plain, "Cb"), (inside, "aaCb"), (plain | {"generate": True}, "aaCb")]:
        assert "".join(titles(run(weir, [document, *BASES], events_of("a:0 a:1 b:2")))) == expected


def test_a_chain_uses_its_own_groups_and_the_latest_match_below(weir):
    burst = correlation("event_count", "a", {"gte": 2}, title="burst", **{"group-by": ["Value"]})
    chain = [correlation("temporal_ordered", ["burst", "b"], timespan="20s"), burst]
    assert firings(weir, chain, "a:0::x a:1::x b:2") == [(2, 2)]
    assert firings(weir, chain, "a:0::x a:1::x a:30::x b:40") == [(40, 2)]
    assert firings(weir, chain, "a:0::x a:1::y b:2") == []
    assert firings(weir, chain, "a:0::x b:1 a:2::x") == []
    assert firings(weir, chain, "a:0::x a:1::x b:2:bob") == []
    chain[0]["generate"] = True
    assert titles(run(weir, chain + BASES, events_of("a:0::x a:1::x a:2::x b:3"))) == ["burst", "b", "C"]


def test_a_count_of_correlations_counts_their_firings(weir):
    burst = correlation("event_count", "a", {"gte": 2}, title="burst")
    chain = [correlation("event_count", ["burst"], {"gte": 2}, timespan="10m"), burst]
    assert firings(weir, chain, "a:0 a:1 a:2 a:3") == []
    assert firings(weir, chain, "a:0 a:1 a:100 a:101") == [(101, 2)]


def test_records_are_the_same_on_any_number_of_workers(weir):
    dice = random.Random(1)
    story = " ".join(
        f"{dice.choice('abc')}:{i // 3}:u{dice.randrange(9)}:{dice.randrange(99)}" for i in range(900)
    )
    kinds = [COUNT, FEW, VALUES, SUM, AVERAGE, MEDIAN, RARE, TOGETHER, ORDERED]
    kinds.append(correlation("temporal_ordered", "abc", {"gte": 2}))
    rules = [kind | {"title": f"C{i}", "name": f"C{i}"} for i, kind in enumerate(kinds)]
    rules += [correlation("temporal", ["C0", "C8"], generate=True), *BASES]
    one, seven = (run(weir, rules, events_of(story), "--workers", workers) for workers in (1, 7))
    assert one == seven
    assert len(set(titles(one))) == len(kinds) + 1


def test_events_that_are_late_or_have_no_time_do_not_count(weir):
    write(weir, "r.yml", documents(COUNT, *BASES[:2]))
    events = events_of("c:900 c:910 a:0 a:100 a:200 a:1 a:1 a:1")
    for event in events[5:]:
        del event["Event"]["System"]["TimeCreated"]
    # The first events must move the clock before the others are read.
    padding = [json.dumps(evtx({"Pad": "x" * 1000}, 910))] * 2000
    lines = [json.dumps(event) for event in events]
    result = weir("replay", "r.yml", input="\n".join(lines[:2] + padding + lines[2:]))
    assert "3 objects came late" in result.stderr
    assert records(result) == []


def test_the_flat_mapping_takes_its_time_from_the_rules_or_from_timestamp(weir):
    for field, extra in [("@timestamp", []), ("ts", ["time: ts\n"])]:
        events = [{"Kind": "a", "User": "ann", field: second} for second in (0, 70, 80, 90)]
        [record] = run(weir, [COUNT, *BASES, *extra], events, "--sigma-mapping", "flat")
        assert record["time"] == "1970-01-01T00:01:30Z"


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        (correlation("event_cuont", "a", {"gt": 1}), "did you mean `event_count`?"),
        (correlation("event_count", "x", {"gt": 1}), "`name` or `id` `x`"),
        (correlation("event_count", "aa", {"gt": 1}), "in the list already"),
        (correlation("event_count", "C", {"gt": 1}), "in a circle"),
        (correlation("event_count", "a"), "needs `condition`"),
        (correlation("event_count", "a", {"gt": "many"}), "must be a number"),
        (correlation("event_count", "a", {"gt": 1}, timespan="soon"), "must be a duration"),
        (correlation("event_count", "a", {"gt": 1}, group_by=["x"]), "did you mean `group-by`?"),
        (correlation("value_sum", "a", {"gt": 1}), "needs `field`"),
        (correlation("value_sum", "a", {"field": "x"}), "needs gt, gte"),
        (correlation("temporal", "ab", aliases={"x": {"c": "y"}}), "not among"),
    ],
)
def test_a_correlation_that_cannot_run_is_named_with_the_reason(weir, document, reason):
    message = refusal(weir, document, *BASES)
    assert "the Sigma rule 'C' cannot run" in message and reason in message


@pytest.mark.parametrize(
    ("kind", "condition", "never"),
    [
        ("event_count", {"eq": 0}, True),
        ("event_count", {"lt": 1}, True),
        ("event_count", {"gt": 2, "lt": 3}, True),
        ("event_count", {"lte": 1}, False),
        ("temporal", {"gte": 3}, True),
        ("temporal_ordered", {"gt": 1}, False),
        ("value_sum", {"field": "Value", "eq": 0}, False),
    ],
)
def test_a_condition_that_no_count_meets_gets_a_warning(weir, kind, condition, never):
    result = weir("check", write(weir, "r.yml", documents(correlation(kind, "ab", condition), *BASES)))
    assert (result.returncode, "'C' never fires" in result.stderr) == (0, never)


def test_a_correlation_goes_on_through_a_reload_that_adds_a_filter(start):
    daemon = start(documents(COUNT | {"generate": True}, *BASES[:2]))
    daemon.send(lines(*events_of("a:0 a:1 a:2:bob a:3:bob")))
    daemon.wait_for_records(4)
    no_bob = {"title": "F", "filter": {"rules": ["a"], "s": {"User": "bob"}, "condition": "not s"}}
    daemon.reload(documents(rule("new", {"Kind": "c"}), COUNT | {"generate": True}, *BASES[:2], no_bob))
    daemon.send(lines(*events_of("a:4:bob a:5 c:6")))
    daemon.wait_for_records(7)
    assert titles(daemon.stop())[4:] == ["a", "C", "new"]


UNANSWERED = """
rules:
  - name: unanswered
    when:
      - {match: sigma, where: "level == 'high' && 'x.y' in tags", as: m}
      - not: sigma
        where: rule == 'b' && event.Event.EventData.User == m.event.Event.EventData.User
        next: 1m
    then: [{emit: {rule: m.rule, id: m.id}}]
"""


def test_own_rules_read_sigma_matches(weir):
    rules = [UNANSWERED, BASES[0] | {"level": "high", "tags": ["x.y"], "id": "1-2"}, BASES[1]]
    found = run(weir, rules, events_of("a:0:ann a:1:bob b:2:ann"), "--advance", "1h")
    assert titles(found) == ["a", "a", "b", "unanswered"]
    assert (found[3]["time"], found[3]["data"]) == (stamp(61), {"rule": "a", "id": "1-2"})


def test_own_rules_read_correlations(weir):
    own = """
rules:
  - {name: own, when: [{match: sigma, where: has(group), as: m}], then: [{emit: {u: m.group.User}}]}
"""
    assert run(weir, [own, COUNT, *BASES], events_of("a:0 a:1 a:2 a:3"))[1]["data"] == {"u": "ann"}


def test_matches_become_events_only_for_a_rule_that_reads_them(weir):
    assert "(3 rules, 1 type," in weir("check", write(weir, "r.yml", documents(*BASES))).stdout
    own = "types: {sigma: {where: has(x)}}\nrules: [{name: own, when: [{match: sigma}]}]\n"
    assert titles(run(weir, [own, *BASES], events_of("a:0"))) == ["a"]


@pytest.mark.parametrize(
    ("kind", "condition"),
    [("event_count", {"gte": 64}), ("temporal_ordered", None), ("temporal_ordered", {"gte": 63})],
)
def test_a_correlation_takes_up_to_64_rules(weir, kind, condition):
    names = [f"r{i}" for i in range(65)]
    bases = [rule(name, {"Kind": name}) for name in names]
    events = events_of(" ".join(f"{name}:0" for name in names[:64]))
    assert titles(run(weir, [correlation(kind, names[:64], condition), *bases], events)) == ["C"]
    assert "from 1 to 64 rules" in refusal(weir, correlation(kind, names, condition), *bases)

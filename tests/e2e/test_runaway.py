"""The guard against rules that feed each other without end."""

import pytest
from running_daemon import lines

TYPES = """
types:
  seed:    {where: kind == 'seed'}
  echo:    {}
  counter: {where: kind == 'counter', key: [k]}
  other:   {where: kind == 'other'}
rules:
  - {name: bystander, when: [{match: other, as: o}], then: [{emit: {k: o.k}}]}
"""
LOOPS = {
    "seed": """
  - {name: begin, when: [{match: seed, as: s}], then: [{insert: echo, set: {k: s.k}}]}
  - name: loop
    when: [{match: echo, as: e}]
    then: [{insert: echo, set: {k: e.k}}, {insert: echo, set: {k: e.k}}]
""",
    "counter": """
  - {name: loop, fire: each_update, when: [{match: counter, as: c}], then: [{update: c, set: {n: c.n + 1}}]}
""",
}


@pytest.mark.parametrize("kind", LOOPS)
def test_a_runaway_is_reported_and_costs_only_itself(start, kind):
    daemon = start(TYPES + LOOPS[kind], limits={"cascade": 100})
    daemon.send(lines({"kind": kind, "k": 1, "n": 0}, {"kind": "other", "k": 2}))
    daemon.wait_for_metric("weir_runaways_total", 1)
    assert daemon.metric("weir_firings_total", rule="loop") == 1 + 100
    assert [record["data"] for record in daemon.stop()] == [{"k": 2}]
    assert "its rules: loop" in daemon.log()


GROWING_LOOPS = {
    "seed": """
  - {name: begin, when: [{match: seed, as: s}], then: [{insert: echo, set: {path: s.path}}]}
  - {name: loop, when: [{match: echo, as: e}], then: [{insert: echo, set: {path: "e.path + [1]"}}]}
""",
    "counter": """
  - name: loop
    fire: each_update
    when: [{match: counter, as: c}]
    then: [{update: c, set: {path: "c.path + [1]"}}]
""",
}


@pytest.mark.parametrize("kind", GROWING_LOOPS)
def test_a_runaway_that_grows_a_list_is_stopped_by_its_size(start, kind):
    daemon = start(TYPES + GROWING_LOOPS[kind], limits={"cascade": 3000})
    daemon.send(lines({"kind": kind, "k": 1, "path": []}))
    daemon.wait_for_metric("weir_runaways_total", 1)
    # At 16 bytes an element, n firings count as about n + n * n / 128.
    assert 500 < daemon.metric("weir_firings_total", rule="loop") < 650

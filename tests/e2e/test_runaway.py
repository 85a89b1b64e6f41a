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

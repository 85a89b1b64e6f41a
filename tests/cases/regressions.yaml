# Cases in which the engine once differed from the brute-force evaluator.
time: ts
types:
  host:   {where: kind == 'host', key: [id]}
  hit:    {where: kind == 'hit'}
  flush:  {where: kind == 'flush'}
  sample: {where: kind == 'sample', key: [id]}
  gate:   {where: kind == 'gate', key: [], delete: shut}
  limit:  {where: kind == 'limit', key: []}
  load:   {where: kind == 'load', key: [id]}
rules:
  - name: host-time
    when: [{match: host, as: h}]
    then: [{emit: {at: time(h)}}]
  - name: flushed-windows
    when:
      - {aggregate: hit, every: 10s, compute: {n: count()}, as: w}
      - {match: flush, next: 1m}
    then: [{emit: {n: w.n}}]
  - name: median
    fire: each_update
    when:
      - {aggregate: sample, compute: {n: count(), median: "percentile(value, 50)"}, as: s}
      - test: s.n == 3
    then: [{emit: {exact: s.median + 9007199254740991}}]
  - name: sides
    when:
      - {match: gate}
      - {aggregate: limit, compute: {value: max(value)}, as: l}
      - {aggregate: load, by: {over: value > l.value}, as: side}
    then: [{emit: {over: side.over}}]
    clear: [{emit: {over: side.over}}]
tests:
  - name: an entity with no time has the clock as its time
    input: [{kind: other, ts: 5}, {kind: host, id: 1}]
    expect: [{data: {at: '1970-01-01T00:00:05Z'}}]
  - name: windows without by go on oldest first
    input:
      - {kind: hit, ts: 0}
      - {kind: hit, ts: 10}
      - {kind: hit, ts: 11}
      - {kind: flush, ts: 20}
      - {kind: flush, ts: 21}
    expect: [{data: {n: 1}}, {data: {n: 2}}, {data: {n: 1}}, {data: {n: 2}}]
  - name: equal numbers rank oldest first in a percentile
    input:
      - {kind: sample, ts: 0, id: 1, value: 2.0}
      - {kind: sample, ts: 1, id: 2, value: 2}
      - {kind: sample, ts: 2, id: 3, value: 2.0}
    expect: [{data: {exact: 9007199254740993}}]
  - name: clears of equal ages go in the order of their firings
    input:
      - {kind: gate, ts: 0}
      - {kind: load, ts: 1, id: 1, value: 5}
      - {kind: load, ts: 2, id: 2, value: 1}
      - {kind: limit, ts: 4, value: 3}
      - {kind: gate, ts: 5, shut: true}
    expect:
      - {time: 1, data: {over: false}}
      - {time: 4, data: {over: true}}
      - {cleared: true, data: {over: false}}
      - {cleared: true, data: {over: true}}

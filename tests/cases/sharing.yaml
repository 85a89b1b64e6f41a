# What rules share must not show in their records.
time: ts
types:
  a: {where: kind == 'a'}
  b: {where: kind == 'b'}
  c: {where: kind == 'c'}
rules:
  - name: after-a
    when: [{match: a, as: x}, {match: c, where: k == x.k, next: 1m}]
  - name: after-b
    when: [{match: b, as: x}, {match: c, where: k == x.k, next: 1m}]
tests:
  - name: rules with the same second condition each fire only for their own first
    input:
      - {kind: a, ts: 0, k: 1}
      - {kind: b, ts: 1, k: 2}
      - {kind: c, ts: 2, k: 2}
      - {kind: c, ts: 3, k: 1}
    expect: [{rule: after-b, time: 2}, {rule: after-a, time: 3}]

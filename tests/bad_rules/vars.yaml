vars:
  lost: {file: no-such-list.txt}
  huge: 1e999
  endless: .inf
  limit: 5
types:
  a: {where: n > vars.limt}
  b: {where: n in vars}
  c: {where: n in vars.lost}
rules:
  - name: bare
    when: [{match: a, as: x}, {test: x.n > limit}]

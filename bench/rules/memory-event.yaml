time: ts
types:
  put: {where: kind == 'put'}
  get: {where: kind == 'get'}
rules:
  - name: memory-event
    when:
      - {match: get, as: g}
      - {match: put, where: key == g.key, last: 1h, as: p}
    then: [{emit: {key: g.key, amount: p.amount}}]

time: ts
types:
  put: {where: kind == 'put'}
  get: {where: kind == 'get'}
rules:
  - name: memory-wait
    when:
      - {match: put, as: p}
      - {match: get, where: key == p.key, next: 1h, as: g}
    then: [{emit: {key: g.key, amount: p.amount}}]

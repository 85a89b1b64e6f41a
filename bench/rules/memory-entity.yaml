time: ts
types:
  put: {where: kind == 'put', key: [key]}
  get: {where: kind == 'get'}
rules:
  - name: memory-entity
    when:
      - {match: get, as: g}
      - {match: put, where: key == g.key, as: p}
    then: [{emit: {key: g.key, amount: p.amount}}]

time: ts
types:
  payment: {where: kind == 'payment'}
  spend: {}
  flag: {}
rules:
  - name: spend
    when: [{match: payment, as: p}]
    then: [{insert: spend, set: {id: p.id, user: p.user, merchant: p.merchant, amount: p.amount}}]
  - name: flag
    when:
      - {match: spend, as: s}
      - {aggregate: spend, where: user == s.user, last: 10s, compute: {n: count()}, as: w}
      - test: (w.n + s.amount) % 10 == 0
    then: [{insert: flag, set: {id: s.id, merchant: s.merchant}}]
  - name: chain
    when:
      - {match: flag, as: f}
      - {aggregate: flag, where: merchant == f.merchant, last: 60s, compute: {n: count()}, as: w}
      - test: (w.n + f.id) % 10 == 0
    then: [{emit: {id: f.id, n: w.n}}]

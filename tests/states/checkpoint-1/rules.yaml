time: ts
types:
  order: {where: kind == 'order'}
  payment: {where: kind == 'payment'}
  account: {where: kind == 'account', key: [user], ttl: 2m}
  region: {key: [name]}
  total: {key: [user]}
rules:
  - name: echo
    when: [{match: order, as: o}]
    then: [{emit: {n: o.n}}]
  - name: window
    when:
      - {match: order, as: o}
      - {aggregate: order, where: user == o.user, last: 40s, compute: {all: collect(n)}, as: a}
      - {match: region, where: name == o.region, as: r}
    then: [{emit: {all: a.all, tax: r.tax}}]
  - name: wait
    when: [{match: order, as: o}, {not: payment, where: user == o.user, next: 20s}]
    then: [{emit: {n: o.n}}]
  - name: every
    when: [{aggregate: payment, every: 30s, by: [user], compute: {sum: sum(n)}, as: g}]
  - name: suppressed
    when: [{match: payment, as: p}]
    suppress: {by: [p.user], for: 45s}
    then: [{emit: {n: p.n}}]
  - name: overdrawn
    when: [{match: account, where: balance < 0, as: a}]
    for: 5s
    then: [{emit: {user: a.user, n: a.n}}]
    clear: [{emit: {user: a.user}}]
  - name: add
    when: [{match: payment, as: p}]
    then: [{insert: total, set: {user: p.user, sum: "coalesce(old.sum, 0) + p.n"}}]
  - name: total
    when: [{match: total, as: t}]
    fire: each_update

types:
  login: {where: kind == 'login'}
  account: {where: kind == 'account', key: [user], ttl: 1h, delete: gone}
  risky: {key: [user]}
  a: {key: []}
  b: {key: []}
  c: {key: []}
rules:
  - name: from-an-event
    when: [{match: login, as: l}]
    then: [{derive: risky, set: {user: l.user}}]
  - name: fires
    for: 5m
    fire: each_update
    suppress: {for: 1m}
    when: [{match: account, as: x}]
    then: [{derive: risky, set: {user: x.user, n: old.n, at: now()}}, {emit: {}}]
    clear: [{derive: risky, set: {user: x.user}}]
  - name: wrong-types
    when: [{test: true}]
    then: [{derive: login}, {derive: account, set: {user: 1}}, {derive: risky}]
  - name: other-writer
    when: [{match: risky, as: r}]
    then: [{delete: r}]
  - {name: a-from-b, when: [{not: b}], then: [{derive: a}]}
  - {name: b-from-a, when: [{match: a}], then: [{derive: b}]}
  - {name: c-from-c, when: [{exists: c}], then: [{derive: c}]}

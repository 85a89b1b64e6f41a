types:
  login: {where: kind == 'login'}
  mfa: {where: kind == 'mfa'}
  account: {where: kind == 'account', key: [user]}
rules:
  - name: empty-group
    when:
      - {aggregate: login, by: [user], last: 1h, compute: {n: count()}, as: g}
      - test: g.n == 0
  - name: two-waits
    when:
      - {match: login, as: l}
      - {not: mfa, where: user == l.user, next: 5m}
      - {not: login, where: user == l.user, next: 5m}
  - name: within-without-a-wait
    within: 5m
    when: [{match: login}]
  - name: constant
    when: [{match: login, where: "'ok'"}]
  - name: anchor
    when:
      - match: login
        where: &ok admin
  - {name: no-actions, when: [{match: login}], then: []}
  - {name: exempts, group: logins, when: [{match: login}], then: []}
  - {name: only-clears, when: [{match: account}], then: [], clear: [{emit: {}}]}

types:
  login: {where: kind == 'login'}
  mfa: {where: kind == 'mfa'}
  account: {where: kind == 'account', key: [user]}
rules:
  - name: no-kind
    when: [{where: ok}, {mach: login}]
  - name: two-kinds
    when:
      - match: login
        test: ok
  - name: misplaced
    when:
      - {match: login, as: l, by: [user]}
      - {not: mfa, last: 5m, as: m}
      - {exists: mfa, last: 5m, nearest: 1}
      - {test: l.ok, where: ok}
  - name: values
    when:
      - {match: login}
      - {match: mfa, last: 5 minutes, nearest: 0, since: login}
      - {aggregate: mfa, last: 5m, current: no, compute: {}}
      - {match: [login, mfa]}
      - let: {}
  - name: nothing-computed
    when: [{aggregate: login, last: 5m}]
  - name: unknown-type
    when: [{match: logon}]

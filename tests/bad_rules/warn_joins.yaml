types:
  login: {where: kind == 'login'}
  mfa: {where: kind == 'mfa'}
  account: {where: kind == 'account', key: [user]}
rules:
  - name: no-where
    when: [{match: login}, {not: mfa, next: 5m}]
  - name: misspelt-binding
    when: [{match: login, as: l}, {match: account, where: user == ll.user}]
  - name: only-a-range
    when: [{match: login, as: l}, {match: account, where: level > l.level}]

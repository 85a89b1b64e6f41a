types:
  login: {where: kind == 'login'}
  mfa: {where: kind == 'mfa'}
  account: {where: kind == 'account', key: [user]}
rules:
  - name: keys
    when: [{match: login, as: l}]
    then:
      - message: hello
      - {emit: {}, insert: mfa}
      - {insert: mfa, message: hello}
      - {emit: l}
      - {emit: {user: }, to: []}
  - name: writes
    when: [{match: login, as: l}, {match: account, where: user == l.user, as: a}, {let: {n: 1}}]
    then:
      - {insert: acount, set: {user: l.user}}
      - {insert: account, set: {name: l.user}}
      - {insert: mfa, set: {n: old.n}}
      - {emit: {n: old.n}}
      - {update: a, set: {user: l.user}}
      - {update: a}
      - {update: l, set: {n: 1}}
      - {delete: account}
      - {delete: n}
      - {delete: b}
  - name: two-olds
    when: [{match: account, as: old}]
    then: [{update: old, set: {n: old.n + 1}}]

types:
  login: {where: kind == 'login'}
  mfa: {where: kind == 'mfa'}
  account: {where: kind == 'account', key: [user]}
rules:
  - name: a
    when: [{match: login, as: l}]
    then: [{emit: {}, message: hello ${l.user}}]

types:
  login: {where: kind == 'login'}
  mfa: {where: kind == 'mfa'}
  account: {where: kind == 'account', key: [user]}
rules:
  - name: a
    when:
      - match: login
        where: ok
        where: user == 'ann'
types: {}

types:
  login: {where: kind == 'login'}
  mfa: {where: kind == 'mfa'}
  account: {where: kind == 'account', key: [user]}
rules:
  - name: a
    when:
      - {match: login, where: user = 'ann', as: l}
      - test: l.user.startWith('a')
      - test: l.user.matches('(')
    then:
      - emit: {status: needs review}
        message: "${l.user"

types:
  login: {where: kind == 'login'}
  mfa: {where: kind == 'mfa'}
  account: {where: kind == 'account', key: [user]}
rules:
  - name: state
    when:
      - {match: account, where: now() - time(this) > 1h, as: a}
      - let: {at: now()}
  - name: aggregate
    when:
      - {match: login}
      - {aggregate: mfa, last: 1h, by: {at: now()}, compute: {age: max(now() - time(this))}}

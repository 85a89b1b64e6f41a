types:
  login: {where: kind == 'login'}
  mfa: {where: kind == 'mfa'}
  account: {where: kind == 'account', key: [user]}
rules:
  - name: styles
    when:
      - {match: login, as: l}
      - test: l.city == 'Zürich' && plain
      - test: "l.note == \"\u00e9\" && double"
      - test: 'l.note == ''x'' && single'
      - test: >-
          l.ok &&
            folded
      - test: l.ok
          && continued
    then:
      - emit: {nested: {list: [l.user, x.user]}}
        message: "${l.user} and ${other.user}"

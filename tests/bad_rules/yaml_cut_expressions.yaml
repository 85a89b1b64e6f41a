types:
  login: {where: kind == 'login'}
  mfa: {where: kind == 'mfa'}
  account: {where: kind == 'account', key: [user]}
rules:
  - name: comment
    when:
      - match: login
        where: note == "a #b"
  - name: comma-in-map
    when: [{match: login, where: inCidr(ip, vars.nets), as: l}]
  - name: comma-in-text
    when: [{match: login, where: note == 'a, b'}]
  - name: comma-in-list
    when: [{match: login, as: l}]
    suppress: {by: [coalesce(l.user, l.ip)], for: 1m}
  - name: message
    when: [{match: login, as: l}]
    then:
      - emit: {}
        message: attempt #${l.n} failed
  - name: braces
    when: [{match: login, as: l}]
    then:
      - emit:
          user: {{l.user}}

types:
  login: {where: kind == 'login'}
  mfa: {where: kind == 'mfa'}
  account: {where: kind == 'account', key: [user]}
rules:
  - name: unknown
    when: [{match: login, as: login1}, {test: logn1.ok}]
  - name: field-outside-where
    when: [{match: login}, {test: ok}]
  - name: this
    when: [{match: login, as: l}, {test: this.ok}]
  - name: too-early
    when:
      - test: l.ok
      - {match: login, as: l}
      - let: {a: b + 1, b: 1}
  - name: taken
    when: [{match: login, as: l}, {let: {l: 1}}]
  - name: unusable
    when: [{match: login, as: my-login}, {let: {vars: 1, in: 2}}]
  - name: outputs
    when:
      - {aggregate: login, last: 5m, compute: {count: count()}, as: g}
      - test: count > 5
      - test: g.cuont > 5
  - name: eaten-quotes
    when: [{match: login, as: l}]
    then:
      - emit:
          status: 'review'
          level: high

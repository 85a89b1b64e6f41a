types:
  login: {where: kind == 'login'}
  mfa: {where: kind == 'mfa'}
  account: {where: kind == 'account', key: [user]}
rules:
  - when: [{match: login}]
  - name: no-conditions
  - name: empty
    when: []
  - name: misspelt
    wehn: [{match: login}]
  - name: values
    when: [{match: account}]
    salience: high
    fire: always
    labels: [high]
    suppress: {by: ["1"]}
    then:
  - just text

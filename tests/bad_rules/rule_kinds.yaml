types:
  login: {where: kind == 'login'}
  mfa: {where: kind == 'mfa'}
  account: {where: kind == 'account', key: [user]}
rules:
  - name: state
    within: 5m
    group: g
    when:
      - {match: account, as: a}
      - {each: a.roles, as: role}
      - {not: login, next: 5m}
      - {aggregate: login, last: 5m, current: false, by: [user]}
  - name: event
    for: 5m
    fire: each_update
    when: [{match: login}]
    clear: [{emit: {}}]
  - name: group-that-waits
    group: g
    when: [{match: login}, {not: mfa, next: 5m}]
  - name: group-of-windows
    group: g
    when: [{aggregate: login, every: 1m, by: [user]}]

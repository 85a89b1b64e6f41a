types:
  login: {where: kind == 'login'}
  mfa: {where: kind == 'mfa'}
  account: {where: kind == 'account', key: [user]}
rules:
  - name: trigger
    when: [{match: login, last: 5m}]
  - name: missing
    when: [{match: login}, {not: mfa}]
  - name: entity
    when: [{match: login}, {match: account, last: 5m, nearest: 1}]
  - name: above-the-trigger
    when: [{not: mfa, next: 5m}, {match: login}]
  - name: lone-boundaries
    when:
      - match: login
      - {exists: mfa, next: 5m, since: {match: login}}
      - {exists: mfa, last: 5m, until: {match: account}}
  - name: by-with-next
    when: [{match: login}, {aggregate: mfa, by: [user], next: 5m, current: false}]
  - name: not-a-duration
    when: [{match: login}, {not: mfa, next: "'soon'"}]
  - name: every-with-last
    when: [{aggregate: login, every: 1m, last: 5m, by: [user]}]
  - name: every-second
    when: [{match: login}, {aggregate: login, every: 1m, by: [user]}]
  - name: every-on-entity
    when: [{aggregate: account, every: 1m, by: [user]}]

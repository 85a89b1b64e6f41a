# A known user logs in from a country that they have not been seen in for 90 days.
time: ts
types:
  login: {where: kind == 'login' && ok && has(this.country)}
  visit: {where: kind == 'login' && ok && has(this.country), key: [user, country], ttl: 90d}
rules:
  - name: first-seen-country
    when:
      - {match: login, as: l}
      - {exists: visit, where: user == l.user}
      - {not: visit, where: user == l.user && country == l.country}
    then:
      - emit: {user: l.user, country: l.country}
tests:
  - name: a user's very first login is quiet, and each new country fires once
    input:
      - {kind: login, ts: 0, user: ann, ok: true, country: PT}
      - {kind: login, ts: 1, user: bob, ok: true, country: JP}
      - {kind: login, ts: 2, user: ann, ok: true, country: JP}
      - {kind: login, ts: 3, user: ann, ok: true, country: JP}
      - {kind: login, ts: 4, user: ann, ok: true, country: PT}
    expect:
      - {time: 2, data: {user: ann, country: JP}}
  - name: a country is forgotten after 90 days
    input:
      - {kind: login, ts: '2026-01-01T00:00:00Z', user: ann, ok: true, country: JP}
      - {kind: login, ts: '2026-03-01T00:00:00Z', user: ann, ok: true, country: PT}
      - {kind: login, ts: '2026-05-01T00:00:00Z', user: ann, ok: true, country: JP}
    expect:
      - data: {user: ann, country: PT}
      - data: {user: ann, country: JP}

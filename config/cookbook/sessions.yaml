# A user's clicks form one session until 30 minutes pass without any.
time: ts
types:
  click:   {where: kind == 'click'}
  session: {key: [user]}
rules:
  - name: extend-session
    when:
      - {match: click, as: c}
    then:
      - insert: session
        set:
          user: c.user
          started: coalesce(old.started, time(c))
          ended: time(c)
          clicks: coalesce(old.clicks, 0) + 1
  - name: session
    when:
      - {match: session, as: s}
      - {not: click, where: user == s.user, last: 30m}
    then:
      - emit: {user: s.user, clicks: s.clicks, length: s.ended - s.started}
      - delete: s
tests:
  - name: a session lasts as long as the gaps are short
    input:
      - {kind: click, ts: 0, user: ann}
      - {kind: click, ts: 100, user: bob}
      - {kind: click, ts: 1500, user: ann}
      - {kind: click, ts: 3000, user: ann}
      - {kind: click, ts: 9000, user: ann}
    advance: 1h
    expect:
      - {time: 1900, data: {user: bob, clicks: 1, length: 0}}
      - {time: 4800, data: {user: ann, clicks: 3, length: 3000}}
      - {time: 10800, data: {user: ann, clicks: 1, length: 0}}

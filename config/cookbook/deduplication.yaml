# Passes the first of a run of equal alarms on at once, and says five minutes later how many there were.
time: ts
types:
  alarm: {where: kind == 'alarm'}
  run:   {key: [host, code]}
rules:
  - name: first-alarm
    when:
      - {match: alarm, as: a}
      - {not: run, where: host == a.host && code == a.code}
    then:
      - emit: {host: a.host, code: a.code}
  - name: count-alarm
    when:
      - {match: alarm, as: a}
    then:
      - insert: run
        set:
          host: a.host
          code: a.code
          count: coalesce(old.count, 0) + 1
  - name: alarm-count
    when:
      - {match: run, as: r}
    for: 5m
    then:
      - emit: {host: r.host, code: r.code, count: r.count}
      - delete: r
tests:
  - name: each run is counted apart, and a new one starts after five minutes
    input:
      - {kind: alarm, ts: 0, host: web, code: disk}
      - {kind: alarm, ts: 10, host: web, code: disk}
      - {kind: alarm, ts: 20, host: web, code: fan}
      - {kind: alarm, ts: 299, host: web, code: disk}
      - {kind: alarm, ts: 300, host: web, code: disk}
    advance: 10m
    expect:
      - {rule: first-alarm, time: 0, data: {host: web, code: disk}}
      - {rule: first-alarm, time: 20, data: {host: web, code: fan}}
      - {rule: alarm-count, time: 300, data: {host: web, code: disk, count: 3}}
      - {rule: first-alarm, time: 300, data: {host: web, code: disk}}
      - {rule: alarm-count, time: 320, data: {host: web, code: fan, count: 1}}
      - {rule: alarm-count, time: 600, data: {host: web, code: disk, count: 1}}

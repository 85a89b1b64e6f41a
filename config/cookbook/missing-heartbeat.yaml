# A host that has sent heartbeats falls silent, and comes back.
time: ts
types:
  beat: {where: kind == 'beat'}
  host: {where: "kind in ['beat', 'retired']", key: [name], delete: kind == 'retired'}
rules:
  - name: missing-heartbeat
    when:
      - {match: host, as: h}
      - {not: beat, where: name == h.name, last: 1m}
    then:
      - emit: {host: h.name, last_seen: time(h)}
    clear:
      - emit: {host: h.name}
tests:
  - name: fires a minute after the last heartbeat, and clears at the next
    input:
      - {kind: beat, ts: 0, name: web}
      - {kind: beat, ts: 30, name: web}
      - {kind: beat, ts: 300, name: web}
    expect:
      - {time: 90, data: {host: web, last_seen: '1970-01-01T00:00:30Z'}}
      - {time: 300, cleared: true, data: {host: web}}
  - name: needs no further input, and leaves a retired host alone
    input:
      - {kind: beat, ts: 0, name: web}
      - {kind: beat, ts: 0, name: db}
      - {kind: retired, ts: 10, name: web}
    advance: 1h
    expect:
      - {time: 60, data: {host: db, last_seen: '1970-01-01T00:00:00Z'}}

# An alarm goes on above 80 degrees and off only below 70, so that a value near one limit does not flap.
time: ts
types:
  sensor: {where: kind == 'reading', key: [id]}
  alarm:  {key: [sensor]}
rules:
  - name: too-hot
    when:
      - {match: sensor, where: celsius > 80, as: s}
      - {not: alarm, where: sensor == s.id}
    then:
      - {insert: alarm, set: {sensor: s.id}}
      - emit: {sensor: s.id, celsius: s.celsius}
  - name: cooled-down
    when:
      - {match: sensor, where: celsius < 70, as: s}
      - {match: alarm, where: sensor == s.id, as: a}
    then:
      - delete: a
      - emit: {sensor: s.id, celsius: s.celsius}
tests:
  - name: readings between the limits change nothing
    input:
      - {kind: reading, ts: 0, id: 1, celsius: 65}
      - {kind: reading, ts: 1, id: 1, celsius: 81}
      - {kind: reading, ts: 2, id: 1, celsius: 79}
      - {kind: reading, ts: 3, id: 2, celsius: 60}
      - {kind: reading, ts: 4, id: 1, celsius: 82}
      - {kind: reading, ts: 5, id: 1, celsius: 69}
      - {kind: reading, ts: 6, id: 1, celsius: 75}
      - {kind: reading, ts: 7, id: 1, celsius: 85}
    expect:
      - {rule: too-hot, time: 1, data: {sensor: 1, celsius: 81}}
      - {rule: cooled-down, time: 5, data: {sensor: 1, celsius: 69}}
      - {rule: too-hot, time: 7}

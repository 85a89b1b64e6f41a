# Firings on different workers come out in the order of one agenda.
types:
  go:   {where: kind == 'go', key: []}
  start: {where: kind == 'go'}
  lock: {where: kind == 'lock', key: [id]}
  job:  {where: kind == 'job', key: [id]}
rules:
  - name: freed
    salience: 9
    when: [{match: job, as: j}, {not: lock, where: id == j.id}]
    then: [{emit: {id: j.id}}]
  - name: greet
    salience: 5
    when: [{match: go}, {match: job, as: j}]
    then: [{emit: {id: j.id}}]
  - name: unlock
    when: [{match: go}, {match: lock, as: l}]
    then: [{delete: l}]
  - name: note
    salience: 3
    when: [{match: start}]
tests:
  - name: a firing keeps its place behind the one that caused it, even if that one emits nothing
    input:
      - {kind: lock, id: 1}
      - {kind: lock, id: 2}
      - {kind: job, id: 2}
      - {kind: job, id: 1}
      - {kind: go}
    expect:
      - {rule: greet, data: {id: 1}}
      - {rule: greet, data: {id: 2}}
      - {rule: note}
      - {rule: freed, data: {id: 2}}
      - {rule: freed, data: {id: 1}}

# Each order gets the first discount that applies, and no other.
time: ts
types:
  order:    {where: kind == 'order'}
  customer: {where: kind == 'customer', key: [id]}
rules:
  - name: gold-discount
    group: discount
    when:
      - {match: order, as: o}
      - {exists: customer, where: id == o.customer && tier == 'gold'}
    then:
      - emit: {order: o.id, percent: 15}
  - name: bulk-discount
    group: discount
    when:
      - {match: order, where: total >= 100, as: o}
    then:
      - emit: {order: o.id, percent: 10}
  - name: no-discount
    group: discount
    when:
      - {match: order, as: o}
    then:
      - emit: {order: o.id, percent: 0}
tests:
  - name: every order gets exactly one answer
    input:
      - {kind: customer, ts: 0, id: ann, tier: gold}
      - {kind: order, ts: 1, id: 1, customer: ann, total: 500}
      - {kind: order, ts: 2, id: 2, customer: bob, total: 500}
      - {kind: order, ts: 3, id: 3, customer: bob, total: 20}
      - {kind: order, ts: 4, id: 4, total: 200}
    expect:
      - data: {order: 1, percent: 15}
      - data: {order: 2, percent: 10}
      - data: {order: 3, percent: 0}
      - data: {order: 4, percent: 10}

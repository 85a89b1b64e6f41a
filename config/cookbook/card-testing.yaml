# A thief checks a card with small payments, and then makes a large one.
time: ts
types:
  payment: {where: kind == 'payment'}
rules:
  - name: card-testing
    when:
      - {match: payment, where: amount >= 500, as: large}
      - aggregate: payment
        where: card == large.card && amount < 2
        last: 10m
        compute:
          count: count()
          shops: distinct(shop)
        as: probes
      - test: probes.count >= 3
    suppress: {by: [large.card], for: 1h}
    then:
      - emit: {card: large.card, amount: large.amount, probes: probes.count, shops: probes.shops}
tests:
  - name: three probes and a large payment, reported once
    input:
      - {kind: payment, ts: 0, card: c1, shop: a, amount: 0.5}
      - {kind: payment, ts: 10, card: c1, shop: b, amount: 1}
      - {kind: payment, ts: 20, card: c1, shop: b, amount: '0.99'}
      - {kind: payment, ts: 30, card: c2, shop: z, amount: 700}
      - {kind: payment, ts: 40, card: c1, shop: z, amount: 900}
      - {kind: payment, ts: 50, card: c1, shop: z, amount: 800}
    expect:
      - {time: 40, data: {card: c1, amount: 900, probes: 3, shops: 2}}
  - name: small payments after the large one are no probes
    input:
      - {kind: payment, ts: 0, card: c1, shop: z, amount: 900}
      - {kind: payment, ts: 10, card: c1, shop: a, amount: 1}
      - {kind: payment, ts: 20, card: c1, shop: a, amount: 1}
      - {kind: payment, ts: 30, card: c1, shop: a, amount: 1}
    expect: []

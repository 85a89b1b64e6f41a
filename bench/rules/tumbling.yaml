time: ts
types:
  payment: {where: kind == 'payment'}
rules:
  - name: tumbling
    when:
      - {aggregate: payment, every: 10s, by: [card], compute: {total: sum(amount)}, as: w}
      - test: w.total % 100 == 0
    then: [{emit: {card: w.card, total: w.total}}]

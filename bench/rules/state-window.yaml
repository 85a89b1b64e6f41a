time: ts
types:
  payment: {where: kind == 'payment'}
rules:
  - name: state-window
    when:
      - {aggregate: payment, last: 60s, by: [card], compute: {n: count()}, as: w}
      - test: w.n >= 7
    then: [{emit: {card: w.card, n: w.n}}]

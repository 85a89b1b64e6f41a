time: ts
types:
  order: {where: kind == 'order'}
  payment: {where: kind == 'payment'}
rules:
  - name: absence
    when:
      - {match: order, as: o}
      - {not: payment, where: order == o.order, next: 60s}
    then: [{emit: {order: o.order, amount: o.amount}}]

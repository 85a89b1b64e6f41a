time: ts
types:
  payment: {where: kind == 'payment'}
rules:
  - name: whole-facts
    when:
      - {match: payment, as: p}
      - {match: payment, where: user == p.user, last: 60s, nearest: 1, as: before}
      - test: p.amount > before.amount + 4300
    then: [{emit: {payment: p, previous: before}}]

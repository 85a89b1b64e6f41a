time: ts
types:
  payment: {where: kind == 'payment'}
rules:
  - name: all-fire
    when: [{match: payment, as: p}]
    then: [{emit: {id: p.id, amount: p.amount}}]

time: ts
types:
  payment: {where: kind == 'payment'}
rules:
  - name: hot-key
    when:
      - {match: payment, as: p}
      - aggregate: payment
        where: user == p.user
        last: 60s
        compute: {total: sum(amount), largest: max(amount), amounts: distinct(amount)}
        as: w
      - test: (w.total + w.largest + w.amounts + p.id) % 100 == 0
    then: [{emit: {id: p.id, total: w.total, largest: w.largest, amounts: w.amounts}}]

types:
  pay:
    where: kind == 'pay'
    key: [id]
    fields: {amount: number, card: string, extra: any, paid: boolean}
rules:
  - name: a
    when: [{match: pay, where: amonut > 5, as: p}]
    then:
      - emit: {fine: p.extra.note, below: p.card.brand}
      - {update: p, set: {amount: old.total}}

time: ts
types:
  payment: {where: kind == 'payment'}
  watch: {where: kind == 'watch', key: [watch]}
rules:
  - name: join-in
    when:
      - {match: payment, as: p}
      - {match: watch, where: p.card in cards, as: w}
      - test: (w.watch + p.amount) % 30 == 0
    then: [{emit: {id: p.id, watch: w.watch}}]

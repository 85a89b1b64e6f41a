time: ts
types:
  payment: {where: kind == 'payment'}
  card: {where: kind == 'card', key: [card]}
  owner: {where: kind == 'owner', key: [owner]}
rules:
  - name: join-three
    when:
      - {match: payment, as: p}
      - {match: card, where: card == p.card, as: c}
      - {match: owner, where: owner == c.owner && limit < p.amount, as: o}
    then: [{emit: {id: p.id, owner: o.owner}}]

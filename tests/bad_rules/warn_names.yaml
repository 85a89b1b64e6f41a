types:
  order: {where: kind == 'order'}
  paid: {where: kind == 'paid'}
  account: {where: kind == 'account', key: [user]}
  forgotten: {key: [id]}
rules:
  - name: whole-fact
    when:
      - {match: order, as: order}
      - {not: paid, where: order == order.id && shop == order.shop, next: 5m}
  - name: key-field
    when:
      - {match: order, as: o}
      - let: {user: o.user}
      - {match: account, where: user == user && shop == o.shop}
  - name: bound-later
    when:
      - {match: account, where: user == o.user, as: a}
      - {match: order, where: user == a.user, as: o}

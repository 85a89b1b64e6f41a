time: ts
types:
  account: {where: kind == 'account', key: [account]}
  payment: {where: kind == 'payment'}
rules:
  - name: enrich
    when:
      - {match: payment, as: p}
      - {match: account, where: account == p.account && limit < p.amount, as: a}
    then: [{emit: {account: p.account, amount: p.amount, tier: a.tier}}]

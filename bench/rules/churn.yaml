time: ts
types:
  balance: {where: kind == 'balance', key: [account], delete: gone}
  credit: {where: kind == 'credit', key: [account], delete: gone}
  waiver: {where: kind == 'waiver', key: [account], delete: gone}
rules:
  - name: churn
    when:
      - {match: balance, as: b}
      - {match: credit, where: account == b.account && b.amount - amount > 8000, as: c}
      - {not: waiver, where: account == b.account}
    then: [{emit: {account: b.account, excess: b.amount - c.amount}}]
    clear: [{emit: {account: b.account, excess: b.amount - c.amount}}]

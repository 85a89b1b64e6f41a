time: ts
types:
  balance: {where: kind == 'balance', key: [account], delete: gone}
  credit: {where: kind == 'credit', key: [account], delete: gone}
  exposure: {key: [account]}
rules:
  - name: exposure
    when:
      - {match: balance, as: b}
      - {match: credit, where: account == b.account && amount < b.amount, as: c}
    then: [{derive: exposure, set: {account: b.account, excess: b.amount - c.amount}}]
  - name: derive
    when: [{match: exposure, where: excess > 7500, as: e}]
    then: [{emit: {account: e.account, excess: e.excess}}]

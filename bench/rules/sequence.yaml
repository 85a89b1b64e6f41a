time: ts
types:
  reset: {where: kind == 'reset'}
  withdrawal: {where: kind == 'withdrawal'}
rules:
  - name: sequence
    when:
      - {match: reset, as: r}
      - {match: withdrawal, where: user == r.user && amount > r.amount, next: 60s, as: w}
    then: [{emit: {user: r.user, usual: r.amount, amount: w.amount}}]

time: ts
types:
  failure: {where: kind == 'login' && ok == false}
rules:
  - name: threshold
    when:
      - {match: failure, as: f}
      - {aggregate: failure, where: user == f.user, last: 60s, compute: {count: count()}, as: w}
      - test: w.count >= 5
    then: [{emit: {user: f.user, count: w.count}}]

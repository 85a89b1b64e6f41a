time: ts

types:
  login:   {where: kind == 'login'}
  account: {where: kind == 'account', key: [user]}
  order:   {where: kind == 'order'}
  payment: {where: kind == 'payment'}

rules:
  # A count over a sliding window.
  - name: break-in
    when:
      - match: login
        where: ok
        as: l
      - aggregate: login
        where: user == l.user && ok == false
        last: 5m
        compute: {count: count()}
        as: failures
      - test: failures.count >= 3
    labels: {severity: high}
    then:
      - emit: {user: l.user, ip: l.ip}
        message: "${l.user} got in after ${failures.count} failures"

  # A join with the present state of an entity.
  - name: over-limit
    when:
      - match: order
        as: o
      - match: account
        where: user == o.user && o.amount > limit
        as: a
    then:
      - emit: {order: o.id, amount: o.amount, limit: a.limit}

  # Something that does not happen. The wait is short so that the demo is.
  - name: unpaid
    when:
      - match: order
        as: o
      - not: payment
        where: order == o.id
        next: 2s
    then:
      - emit: {order: o.id, user: o.user}

tests:
  - name: a login after three failures is a break-in
    input:
      - {kind: login, ts: 1, user: ann, ip: 192.0.2.7, ok: false}
      - {kind: login, ts: 2, user: ann, ip: 192.0.2.7, ok: false}
      - {kind: login, ts: 3, user: bob, ip: 192.0.2.9, ok: true}
      - {kind: login, ts: 4, user: ann, ip: 192.0.2.7, ok: false}
      - {kind: login, ts: 5, user: ann, ip: 192.0.2.7, ok: true}
    expect:
      - {rule: break-in, time: 5, data: {user: ann, ip: 192.0.2.7}}

  - name: one order is too large, and another is not paid
    input:
      - {kind: account, ts: 0, user: ann, limit: 500}
      - {kind: order, ts: 1, id: 1, user: ann, amount: 900}
      - {kind: payment, ts: 2, order: 1}
      - {kind: order, ts: 3, id: 2, user: ann, amount: 40}
    advance: 1m
    expect:
      - {rule: over-limit, data: {order: 1, amount: 900, limit: 500}}
      - {rule: unpaid, time: 5, data: {order: 2, user: ann}}

# Keeps what each account has spent, and reports those over their limit.
time: ts
types:
  account: {where: kind == 'account', key: [id]}
  payment: {where: kind == 'payment'}
  total:   {key: [account]}
rules:
  - name: add-payment
    when:
      - {match: payment, where: has(this.cents), as: p}
    then:
      - insert: total
        set:
          account: p.account
          cents: coalesce(old.cents, 0) + p.cents
  - name: over-limit
    when:
      - {match: total, as: t}
      - {match: account, where: id == t.account && limit < t.cents, as: a}
    then:
      - emit: {account: a.id, cents: t.cents}
    clear:
      - emit: {account: a.id}
tests:
  - name: fires at the crossing, and a refund clears it
    input:
      - {kind: account, ts: 0, id: 1, limit: 1000}
      - {kind: account, ts: 0, id: 2, limit: 1000}
      - {kind: payment, ts: 1, account: 1, cents: 600}
      - {kind: payment, ts: 2, account: 2, cents: 600}
      - {kind: payment, ts: 3, account: 1, cents: 600}
      - {kind: payment, ts: 4, account: 1, cents: 100}
      - {kind: payment, ts: 5, account: 1, cents: -600}
    expect:
      - {time: 3, data: {account: 1, cents: 1200}}
      - {time: 5, cleared: true, data: {account: 1}}
  - name: lowering the limit is enough
    input:
      - {kind: account, ts: 0, id: 1, limit: 1000}
      - {kind: payment, ts: 1, account: 1, cents: 600}
      - {kind: account, ts: 2, id: 1, limit: 500}
    expect:
      - {time: 2, data: {account: 1, cents: 600}}

# One address fails to log in as many different users.
time: ts
types:
  failure: {where: kind == 'login' && ok == false}
rules:
  - name: password-spraying
    when:
      - aggregate: failure
        by: [ip]
        last: 10m
        compute:
          users: distinct(user)
          latest: collect(user, 10)
        as: tries
      - test: tries.users >= 3
    labels: {severity: high}
    then:
      - emit: {ip: tries.ip, users: tries.latest}
        message: "${tries.ip} tried ${tries.users} users"
tests:
  - name: fires once, at the third user
    input:
      - {kind: login, ts: 0, ip: 192.0.2.7, user: ann, ok: false}
      - {kind: login, ts: 5, ip: 192.0.2.7, user: bob, ok: false}
      - {kind: login, ts: 6, ip: 192.0.2.8, user: eve, ok: false}
      - {kind: login, ts: 9, ip: 192.0.2.7, user: cat, ok: false}
      - {kind: login, ts: 12, ip: 192.0.2.7, user: dan, ok: false}
    expect:
      - {time: 9, message: 192.0.2.7 tried 3 users, data: {ip: 192.0.2.7, users: [ann, bob, cat]}}
  - name: one forgetful user is not spraying
    input:
      - {kind: login, ts: 0, ip: 192.0.2.7, user: ann, ok: false}
      - {kind: login, ts: 5, ip: 192.0.2.7, user: ann, ok: false}
      - {kind: login, ts: 9, ip: 192.0.2.7, user: ann, ok: false}
    expect: []
  - name: failures age out
    input:
      - {kind: login, ts: 0, ip: 192.0.2.7, user: ann, ok: false}
      - {kind: login, ts: 5, ip: 192.0.2.7, user: bob, ok: false}
      - {kind: login, ts: 600, ip: 192.0.2.7, user: cat, ok: false}
    expect: []

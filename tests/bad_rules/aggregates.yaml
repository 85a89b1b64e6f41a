types:
  login: {where: kind == 'login'}
  mfa: {where: kind == 'mfa'}
  account: {where: kind == 'account', key: [user]}
rules:
  - name: a
    when:
      - aggregate: login
        last: 5m
        by: [src.ip, dst.ip, lower(user)]
        compute:
          ip: count()
          unknown: median(ms)
          misspelt: distnct(user)
          bare: count
          ratio: count(ok) / count()
          none: sum()
          two: avg(a, b)
          n: collect(user, 0)
          p: percentile(ms, 101)
          varying: percentile(ms, p)

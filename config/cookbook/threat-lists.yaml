# Connections to listed networks and domains, and to addresses that a live feed reports.
time: ts
vars:
  bad_networks: [198.51.100.0/24, '2001:db8:bad::/48']
  bad_domains: {file: lists/bad-domains.txt}
types:
  connection: {where: kind == 'connection'}
  indicator:  {where: kind == 'indicator', key: [ip], delete: revoked, ttl: 7d}
rules:
  - name: listed-destination
    when:
      - match: connection
        where: inCidr(to, vars.bad_networks) or inDomain(name, vars.bad_domains)
        as: c
    then:
      - emit: {host: c.host, to: c.to}
  - name: reported-destination
    when:
      - {match: connection, as: c}
      - {match: indicator, where: ip == c.to, as: i}
    then:
      - emit: {host: c.host, threat: i.threat}
tests:
  - name: networks, domains and their subdomains
    input:
      - {kind: connection, ts: 0, host: a, to: 198.51.100.9}
      - {kind: connection, ts: 1, host: b, to: 192.0.2.1, name: cdn.evil.example}
      - {kind: connection, ts: 2, host: c, to: 192.0.2.2, name: notevil.example}
    expect:
      - {rule: listed-destination, data: {host: a, to: 198.51.100.9}}
      - {rule: listed-destination, data: {host: b, to: 192.0.2.1}}
  - name: an indicator counts from its report until it is revoked
    input:
      - {kind: connection, ts: 0, host: a, to: 203.0.113.5}
      - {kind: indicator, ts: 1, ip: 203.0.113.5, threat: botnet}
      - {kind: connection, ts: 2, host: b, to: 203.0.113.5}
      - {kind: indicator, ts: 3, ip: 203.0.113.5, revoked: true}
      - {kind: connection, ts: 4, host: c, to: 203.0.113.5}
    expect:
      - {rule: reported-destination, data: {host: b, threat: botnet}}

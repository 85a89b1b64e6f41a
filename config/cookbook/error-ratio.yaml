# More than a fifth of a service's recent requests fail, for a whole minute.
time: ts
vars:
  least_requests: 4
types:
  request: {where: kind == 'request'}
rules:
  - name: error-ratio
    when:
      - aggregate: request
        by: [service]
        last: 5m
        compute:
          all: count()
          failed: count(status >= 500)
        as: recent
      - test: recent.all >= vars.least_requests && recent.failed / recent.all > 0.2
    for: 1m
    then:
      - emit: {service: recent.service, ratio: recent.failed / recent.all}
    clear:
      - emit: {service: recent.service}
tests:
  - name: fires after a minute, and clears as the requests age out
    input:
      - {kind: request, ts: 0, service: shop, status: 200}
      - {kind: request, ts: 1, service: shop, status: 503}
      - {kind: request, ts: 2, service: shop, status: 200}
      - {kind: request, ts: 3, service: shop, status: 500}
      - {kind: request, ts: 4, service: mail, status: 500}
    advance: 10m
    expect:
      - {time: 63, data: {service: shop, ratio: 0.5}}
      - {time: 300, cleared: true, data: {service: shop}}
  - name: a blip that ends within the minute is not reported
    input:
      - {kind: request, ts: 0, service: shop, status: 500}
      - {kind: request, ts: 1, service: shop, status: 200}
      - {kind: request, ts: 2, service: shop, status: 200}
      - {kind: request, ts: 3, service: shop, status: 200}
      - {kind: request, ts: 30, service: shop, status: 200}
    advance: 10m
    expect: []

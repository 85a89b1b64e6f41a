# Two logins in a row are further apart than an airliner could fly.
time: ts
vars:
  top_speed_kmh: 1000
  location_error_km: 100
types:
  login: {where: kind == 'login' && ok && has(this.lat) && has(this.lon)}
rules:
  - name: impossible-travel
    when:
      - {match: login, as: here}
      - {match: login, where: user == here.user, last: 1d, nearest: 1, as: there}
      - let:
          km: geoDistance(there.lat, there.lon, here.lat, here.lon)
          hours: seconds(time(here) - time(there)) / 3600
      - test: km > vars.location_error_km + vars.top_speed_kmh * hours
    then:
      - emit: {user: here.user, from: there.city, to: here.city}
tests:
  - name: Lisbon, then Tokyo an hour later
    input:
      - {kind: login, ts: 0, user: ann, ok: true, city: Lisbon, lat: 38.72, lon: -9.14}
      - {kind: login, ts: 3600, user: ann, ok: true, city: Tokyo, lat: 35.68, lon: 139.69}
      - {kind: login, ts: 3660, user: ann, ok: true, city: Tokyo, lat: 35.68, lon: 139.69}
    expect:
      - {time: 3600, data: {user: ann, from: Lisbon, to: Tokyo}}
  - name: a real flight, and another user
    input:
      - {kind: login, ts: 0, user: ann, ok: true, city: Lisbon, lat: 38.72, lon: -9.14}
      - {kind: login, ts: 60, user: bob, ok: true, city: Tokyo, lat: 35.68, lon: 139.69}
      - {kind: login, ts: 7200, user: ann, ok: true, city: Madrid, lat: 40.42, lon: -3.70}
    expect: []
  - name: a login with no place hides nothing, even in the same second
    input:
      - {kind: login, ts: 0, user: ann, ok: true, city: Lisbon, lat: 38.72, lon: -9.14}
      - {kind: login, ts: 0, user: ann, ok: true}
      - {kind: login, ts: 0, user: ann, ok: true, city: Madrid, lat: 40.42, lon: -3.70}
    expect:
      - data: {user: ann, from: Lisbon, to: Madrid}

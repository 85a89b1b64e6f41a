types:
  misspelt: {were: ok}
  shorthand: kind == 'a'
  blank:
    where:
  pairs: {where: {kind: login}}
  event: {where: ok, ttl: 1h, delete: gone}
  no_unit: {where: ok, key: [id], ttl: 300}
  zero: {where: ok, key: [id], ttl: 0s}
  no_key:
    where: ok
    key:
  twice: {where: ok, key: [id, id]}
  clock: {where: ts < now()}
  no_field: {where: ok, time: {format: ms}}
  bad_zone: {where: ok, time: {field: ts, zone: Mars/Olympus}}

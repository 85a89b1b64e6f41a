types:
  a: &base {where: x == 1}
  b:
    <<: *base
    key: [id]

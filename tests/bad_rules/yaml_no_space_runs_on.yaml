types:
  a:
    where:ok
    key: [id]

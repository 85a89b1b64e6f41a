types:
  login:
    where: *n == 2
    time: ts

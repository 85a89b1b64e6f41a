types:
  login:
    where: [1, 2].exists(x, x == n)
    time: ts

types:
  login:
    where: ok ? a : b
    time: ts

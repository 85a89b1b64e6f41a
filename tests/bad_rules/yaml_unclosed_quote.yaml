types:
  login:
    where: "kind == 'login'
    time: ts

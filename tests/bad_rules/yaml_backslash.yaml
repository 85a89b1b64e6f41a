types:
  login:
    where: "name.matches('\d+')"
    time: ts

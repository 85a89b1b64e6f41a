types:
  login:
    where: "login" == kind
    time: ts

types:
  login:
    where: >= 3
    time: ts

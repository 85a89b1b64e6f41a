types:
  login:
    where: @timestamp != null
    time: ts

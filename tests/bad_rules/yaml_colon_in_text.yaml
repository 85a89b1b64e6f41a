types:
  login:
    where: note == 'a: b'
    time: ts

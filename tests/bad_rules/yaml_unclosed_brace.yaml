types:
  a: {where: x == 1
  b: {where: x == 2}

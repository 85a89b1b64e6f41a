types:
  a: {where: x in [1, 2]}

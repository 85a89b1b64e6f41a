types:
  a: {where: x ? y : z}

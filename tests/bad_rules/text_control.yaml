types:
  a: {where: ok}

  b: {where: ok}

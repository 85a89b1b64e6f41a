types:
  login: {where: ok}

types:
  login:
  	where: ok

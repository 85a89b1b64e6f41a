types:
	login: {where: ok}

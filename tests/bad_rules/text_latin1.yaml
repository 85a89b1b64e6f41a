types:
  a: {where: city == 'Zürich'}

time: ts
type:
  a: {where: ok}
rules:
  a: {when: [{match: a}]}

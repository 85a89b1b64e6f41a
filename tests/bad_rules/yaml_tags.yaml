types:
  a:
    where: ! a == 1
  b:
    where: !foo && bar
  c:
    where: !(a == 1)
  d:
    where: != 3
  e: {where: !ok}
  f:
    where: !!str x
  g:
    key: !!seq [id]
  h:
    where: &shared !ok
  i:
    where: !ok

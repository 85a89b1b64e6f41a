vars:
  a: &a [*a]

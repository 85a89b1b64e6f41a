time: ts
vars:
  listed: {file: values.txt}
types:
  lookup: {where: kind == 'lookup'}
rules:
  - name: list-values
    when: [{match: lookup, where: "user in vars.listed", as: l}]
    then: [{emit: {id: l.id}}]

time: ts
vars:
  listed: {file: domains.txt}
types:
  lookup: {where: kind == 'lookup'}
rules:
  - name: list-domains
    when: [{match: lookup, where: "inDomain(name, vars.listed)", as: l}]
    then: [{emit: {id: l.id}}]

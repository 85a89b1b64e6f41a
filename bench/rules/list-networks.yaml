time: ts
vars:
  listed: {file: networks.txt}
types:
  lookup: {where: kind == 'lookup'}
rules:
  - name: list-networks
    when: [{match: lookup, where: "inCidr(peer, vars.listed)", as: l}]
    then: [{emit: {id: l.id}}]

time: ts
vars: {n: 1}
types: {a: {where: ok}}
rules: [{name: r, when: [{match: a}]}]
---
time: at
vars: {n: 2}
types: {a: {where: ok}}
rules: [{name: r, when: [{match: a}]}]

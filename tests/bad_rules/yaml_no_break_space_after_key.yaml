time: ts
types: {}

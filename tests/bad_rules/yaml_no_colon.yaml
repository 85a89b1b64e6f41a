time: ts
types

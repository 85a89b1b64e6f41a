time: ts
<<<<<<< HEAD
types: {}
=======
types: {a: {}}
>>>>>>> other

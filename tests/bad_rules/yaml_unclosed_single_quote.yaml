time: 'ts

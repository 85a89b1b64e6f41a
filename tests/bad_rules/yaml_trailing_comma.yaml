{time: ts},

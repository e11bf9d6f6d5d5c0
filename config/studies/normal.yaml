# A regular model, N(a, σ²).
model: normal
beta: [0.5, 1, 2]

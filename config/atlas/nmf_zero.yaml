# Non-negative matrix factorization of the zero matrix.
model: nmf
arguments: {M: 2, r: 0}
sweep:
  N: [2, 3]
  H: [1, 2]
method: rlct
precision: 0.002

# Vandermonde-type singularities with N = 2, which are published for H ≤ 3.
model: vandermonde
arguments: {N: 2}
sweep:
  M: [1, 2]
  H: [2, 3]
  Q: [1, 2]
method: rlct

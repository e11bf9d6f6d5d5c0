# Vandermonde-type singularities with N = 2 and H ≥ 4.
# Numerical conjecture: λ = H/2 for M = 1. For M = 2 it is near 3 and 7/2, well below the bound.
model: vandermonde
arguments: {N: 2, Q: 1}
sweep:
  M: [1, 2]
  H: [4, 5]
method: rlct

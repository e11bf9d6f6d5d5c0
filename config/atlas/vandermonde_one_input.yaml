# Vandermonde-type singularities with N = 1.
model: vandermonde
sweep:
  M: [1, 2]
  H: [2, 3, 4]
  Q: [1, 2]
method: rlct

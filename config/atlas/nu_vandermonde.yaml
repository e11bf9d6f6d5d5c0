# ν of small Vandermonde-type singularities.
model: vandermonde
arguments: {H: 2}
sweep:
  M: [1, 2]
  Q: [1, 2]
n: [1e4, 1e6, 1e8, 1e10, 1e12, 1e14, 1e16, 1e18, 1e20]

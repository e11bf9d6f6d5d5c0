# Non-negative matrix factorization, which is published for H = r and open otherwise.
# Numerical conjecture: λ is that of reduced-rank regression, so for H > r the published upper bound is not tight.
model: nmf
sweep:
  M: [2, 3]
  N: [2, 3]
  H: [2, 3]
  r: [1, 2]
method: rlct
precision: 0.0012

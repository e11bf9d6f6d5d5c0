# Latent Dirichlet allocation.
# For M = 4, N = 2, H = 4, r = 1 the column m shows 1 instead of the published 2, and the verdict is inconclusive. The runs may have lost [the crossing behind the logarithm](trust.md#the-gradient-kernel).
model: lda
sweep:
  M: [3, 4]
  N: [2, 4]
  H: [2, 4]
  r: [1, 2]
method: rlct
precision: 0.0009

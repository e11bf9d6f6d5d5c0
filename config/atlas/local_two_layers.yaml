# The local λ of a 3-3-3 linear network, where both layers have rank 1 and their product is 0. The claim is derived, and unpublished.
model: deep_linear
arguments: {widths: 3-3-3}
at:
  W1: [[1, 0, 0], [0, 0, 0], [0, 0, 0]]
  W2: [[0, 1, 0], [0, 0, 0], [0, 0, 0]]
conjecture: {lambda: 7/2, m: 2}

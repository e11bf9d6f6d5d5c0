# The local λ of a 2-2-2-2 linear network, where the layers have ranks 1, 1 and 0.
# Numerical conjecture: it is 3/2, which is also the global λ.
model: deep_linear
at:
  W1: [[1, 0], [0, 0]]
  W2: [[1, 0], [0, 0]]
  W3: [[0, 0], [0, 0]]

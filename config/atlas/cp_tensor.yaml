# CP tensors, for which only upper bounds are published. The claim is the least of those and of a bound by codimension.
# Numerical conjecture: for 2×2×2 with r = 1 it is not tight, and λ is near 11/4 for H = 2 and 7/2 for H = 3.
model: cp_tensor
sweep:
  shape: [2x2x2, 3x3x3]
  H: [2, 3]
  r: [1, 2]
method: rlct

# Reduced-rank regression. nu_reduced_rank.yaml has the smaller sizes.
model: reduced_rank
sweep:
  M: [2, 5]
  N: [3, 4]
  H: [2, 3]
  r: [0, 1]
method: rlct

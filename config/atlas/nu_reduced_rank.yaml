# ν of small reduced-rank regressions.
model: reduced_rank
sweep:
  M: [1, 2, 3]
  N: [1, 2]
  H: [1, 2, 3]
  r: [0, 1]

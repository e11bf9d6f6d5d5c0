# Factor analysis. The published table has p = 6.
model: factor_analysis
sweep:
  p: [5, 6, 7]
  k: [1, 2]
  r: [0, 1, 2]
method: rlct
precision: 0.002

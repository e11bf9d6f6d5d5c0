# Yamada's Figures 4.4, 4.5, 4.7 and 4.8: selection of K when the true means are a distance k apart.
model: two_gaussians
sweep:
  K: [1, 2]
  k: [0, 0.2, 0.4, 0.6, 0.8, 1, 1.2, 1.4, 1.6, 1.8, 2]
n: 200
method: variational
replicates: 200
verdicts: false

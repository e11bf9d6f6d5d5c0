# Watanabe's Figures 1.2 and 1.3: a regular model's posterior is nearly Gaussian at small n.
model: normal
n: [10, 50]
method: direct
replicates: 12
snapshots: 12
verdicts: false

# Watanabe's Figures 1.4 and 1.5: near a singularity the posterior is far from Gaussian.
model: shifted_mixture
arguments: {a: 0.5, b: 0.3}
n: [100, 1000]
method: direct
replicates: 12
snapshots: 12
verdicts: false

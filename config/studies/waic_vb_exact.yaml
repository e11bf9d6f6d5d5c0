# Compares WAIC-VB with exact WAIC on the same data sets.
model: gaussian_mixture
sweep: {K: [3, 4, 6]}
n: 200
method: [direct, variational]
replicates: 32
verdicts: false

# Compares method `ladder` on atoms with method `direct` on raw observations.
model: poisson_mixture
n: [100, 1000]
method: [ladder, direct]
replicates: 400
verdicts: false

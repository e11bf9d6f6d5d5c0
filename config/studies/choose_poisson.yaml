# How often each criterion selects the true Poisson mixture, which has rates 1 and 5.
model: poisson_mixture
sweep: {H: [1, 2, 3, 4]}
arguments: {r: 2, underfit: true}
n: [30, 100, 1000]
method: direct
replicates: 100
verdicts: false

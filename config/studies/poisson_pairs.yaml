# Aoyagi's Theorem 12, for pairs of counts: λ = (H + 1)/2.
model: poisson_mixture
sweep: {H: [2, 3], N: 2}
beta: [0.5, 1, 2]

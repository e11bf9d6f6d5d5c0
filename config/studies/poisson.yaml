# Aoyagi's Theorem 12, for single counts: λ = (H + 1)/4.
model: poisson_mixture
sweep: {H: [2, 3, 4, 5], N: 1}
beta: [0.5, 1, 2]

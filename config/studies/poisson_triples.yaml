# Aoyagi's Theorem 12, for triples of counts: λ = (H + 2)/2.
model: poisson_mixture
sweep: {H: 2, N: 3}
beta: [0.5, 1, 2]

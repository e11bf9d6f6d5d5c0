# Redundant components have vanishing weights if α < N/2. If α > N/2 they merge, and λ is constant in α.
model: poisson_mixture
sweep: {r: [1, 2], H: [2, 3, 4], alpha: [1/4, 1/2, 1, 2]}

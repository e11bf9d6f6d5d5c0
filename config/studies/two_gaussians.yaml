# Two univariate unit-variance Gaussian components, fitted to one: λ = ¾.
model: two_gaussians
beta: [0.5, 1, 2]

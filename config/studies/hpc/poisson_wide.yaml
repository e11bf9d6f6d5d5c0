model: poisson_mixture
sweep: {H: [2, 3, 4, 5, 6, 7, 8], N: [1, 2]}
beta: [0.5, 1, 2]
precision: 0.0026  # a third of the default

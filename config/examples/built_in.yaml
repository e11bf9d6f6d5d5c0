# A built-in model, with a sweep over its number of components H. Only `model` is required.
model: poisson_mixture
sweep: {H: [2, 3]}
beta: 1
conjecture: {lambda: (H+1)/4}

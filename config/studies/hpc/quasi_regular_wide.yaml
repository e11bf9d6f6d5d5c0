model: product
sweep: {d: [1, 2, 3, 4, 5, 6, 8, 10, 12], g: [1, 2, 3, 4]}
beta: [0.5, 1, 2]
precision: 0.0026  # a third of the default

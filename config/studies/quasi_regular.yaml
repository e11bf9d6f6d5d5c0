# Yamada's Theorem 14: λ = ν = g/2 and m = d − g + 1, for d parameters in g blocks.
model: product
sweep: {d: [1, 2, 3, 4, 6], g: [1, 2, 3]}
beta: [0.5, 1, 2]

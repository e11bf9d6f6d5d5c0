# ν as a function of β (an open problem in Yamada's thesis), compared with the integral in docs/theory.md.
model: poisson_mixture
sweep: {H: [2, 3]}
beta: [0.25, 0.5, 1, 2, 4]

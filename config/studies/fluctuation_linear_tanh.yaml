# ν as a function of β for Yamada's Example 3, compared with the integral in docs/theory.md.
model: linear_tanh
beta: [0.25, 0.5, 1, 2, 4]

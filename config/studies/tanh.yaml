# Yamada's Example 1: a·tanh(bx).
model: tanh
beta: [0.5, 1, 2]

# Yamada's Example 2: ax² + b·tanh(cx).
model: quadratic_tanh
beta: [0.5, 1, 2]

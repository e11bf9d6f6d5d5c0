# Yamada's Example 3: ax + b·tanh(cx). It is not quasi-regular, and ν varies with β.
model: linear_tanh
beta: [0.5, 1, 2]

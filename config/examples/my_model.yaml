# A user-defined model and a conjecture. `sweep` varies the arguments of the function `network`.
model: my_model.py:network
sweep: {depth: [2, 3]}
conjecture: {lambda: 1/2, m: depth}

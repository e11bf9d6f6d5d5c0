# Yamada's Example 5: eight parameters in four blocks.
model: sines
beta: [0.5, 1, 2]
precision: 0.005  # m = 5 makes the extrapolation long, and the default is too coarse for a verdict

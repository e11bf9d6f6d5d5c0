# The same with three layers, where m = 3 requires a finer precision.
model: deep_linear
arguments: {widths: 2-2-2-2}
sweep:
  r: [0, 1]
method: rlct
precision: 0.0007

# Aoyagi's formula for deep linear networks, with two and with four layers.
model: deep_linear
sweep:
  widths: [2-1-2, 2-2-3, 2-2-2-2-2]
  r: [0, 1]
method: rlct

# ν of small deep linear networks.
model: deep_linear
sweep:
  widths: [1-1-1-1, 2-1-1-1, 1-1-1-1-1]
  r: [0, 1]

# Two classes of binary features.
model: latent_class
sweep:
  features: [2, 3]
  r: [1, 2]
method: rlct
precision: 0.001

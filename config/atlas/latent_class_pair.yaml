# Two of the features are dependent.
model: latent_class
arguments: {r: 2, dependent: 2}
sweep:
  features: [3, 4]
method: rlct
precision: 0.0015

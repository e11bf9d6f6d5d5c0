# Lin's example of two ternary features.
model: latent_class
arguments: {features: 2, states: 3}
sweep:
  r: [1, 2]
method: rlct
precision: 0.0015

# Three classes of binary features, for which only an upper bound is published.
# Numerical conjecture: the four fractions below. The bound is tight only for three features and one true class.
model: latent_class
arguments: {H: 3}
sweep:
  features: [2, 3]
  r: [1, 2]
method: rlct
precision: 0.0025

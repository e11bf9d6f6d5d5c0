# The phase transition in the Dirichlet parameter.
model: multinomial_mixture
arguments: {trials: 3}
sweep:
  L: [2, 3, 4]
  alpha: [0.5, 1]
method: rlct
precision: 0.0015

# Networks with one input and one output, whose truth is 0.
model: tanh_network
sweep:
  H: [1, 2, 3, 4]
method: rlct

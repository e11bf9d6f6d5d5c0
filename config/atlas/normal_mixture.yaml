# Normal mixtures with free variances, fitted to one normal. Only an upper bound is published.
# With one redundant component the interval contains that bound. With two, the sampler does not mix at this effort.
model: normal_mixture
sweep:
  H: [2, 3]
method: rlct
effort: 0.5
precision: 0.004

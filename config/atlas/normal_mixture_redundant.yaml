# Three normals fitted to two. The interval contains the published upper bound.
model: normal_mixture
arguments: {H: 3, r: 2}
method: rlct
effort: 0.5
precision: 0.004

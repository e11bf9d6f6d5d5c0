# Two normals fitted to two, which is a regular model.
model: normal_mixture
arguments: {H: 2, r: 2}
method: rlct
precision: 0.001

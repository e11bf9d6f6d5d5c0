# (1 − a)·N(0, 1) + a·N(b, 1) at its singularity ab = 0, on the boundary of the prior's support.
model: shifted_mixture
beta: [0.5, 1, 2]

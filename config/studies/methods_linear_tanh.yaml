# Compares method `ladder` on atoms with method `direct` on raw observations.
model: linear_tanh
n: [100, 1000]
method: [ladder, direct]
replicates: 400
verdicts: false

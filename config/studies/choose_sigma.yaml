# Yamada's Experiment 3 (Figure 4.6): selection of σ by WAIC-VB.
model: gaussian_mixture
sweep: {sigma: [0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.3, 1.4, 1.5]}
n: 200
method: variational
replicates: 100
verdicts: false

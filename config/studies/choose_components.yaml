# Yamada's Experiment 2 (Figures 4.2 and 4.3): selection of K by WAIC-VB and DIC-VB.
model: gaussian_mixture
sweep: {K: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
n: 200
method: variational
replicates: 100
verdicts: false

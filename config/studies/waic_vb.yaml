# Yamada's Experiment 1 (Tables 4.1 and 4.2): the bias of WAIC-VB as an estimator of the generalisation loss.
model: gaussian_mixture
sweep: {K: [3, 4]}
n: 200
method: variational
replicates: 200
snapshots: 1  # Figure 4.1
verdicts: false
published:
  source: Yamada (2013), Tables 4.1 and 4.2
  replicates: 100
  values:  # [mean, standard deviation]
    K=3:
      G: [3.9326, 0.0178]
      T: [3.8902, 0.0736]
      V: [7.7793, 0.4723]
      WAIC: [3.9291, 0.0758]
      DIC: [3.9290, 0.0747]
    K=4:
      G: [3.9389, 0.0161]
      T: [3.8978, 0.0648]
      V: [8.0642, 0.5653]
      WAIC: [3.9381, 0.0673]
      DIC: [3.9479, 0.0661]

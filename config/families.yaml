# Additional model families, and ν as a function of β.
studies:
  - studies/poisson_phases.yaml
  - studies/reduced_rank.yaml
  - studies/two_gaussians.yaml
  - studies/fluctuation_poisson.yaml
  - studies/fluctuation_linear_tanh.yaml

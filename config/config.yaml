# The default studies. Paths are relative to this file's directory.
studies:
  - studies/quasi_regular.yaml
  - studies/tanh.yaml
  - studies/quadratic_tanh.yaml
  - studies/linear_tanh.yaml
  - studies/naive_bayes.yaml
  - studies/sines.yaml
  - studies/normal.yaml
  - studies/poisson.yaml
  - studies/poisson_pairs.yaml
  - studies/poisson_triples.yaml
  - studies/waic_vb.yaml
  - studies/posteriors_regular.yaml
  - studies/posteriors_singular.yaml
  - studies/singular_to_regular.yaml

# Without `cluster`, tasks run on the local machine. See docs/clusters.md.
# cluster: {kind: slurm, jobs: 20, options: {cores: 16, memory: 32GB, queue: batch}}

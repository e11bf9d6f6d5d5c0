# The atlas of docs/atlas.md. Add a `cluster` as in hpc.yaml to run it on one.
results: atlas-results
studies:
  - atlas/deep_linear.yaml
  - atlas/reduced_rank_grid.yaml
  - atlas/lda.yaml
  - atlas/factor_analysis.yaml
  - atlas/tanh_network.yaml
  - atlas/vandermonde_one_input.yaml
  - atlas/vandermonde_two_inputs.yaml
  - atlas/vandermonde_open.yaml
  - atlas/latent_class.yaml
  - atlas/latent_class_ternary.yaml
  - atlas/latent_class_pair.yaml
  - atlas/multinomial_mixture.yaml
  - atlas/latent_forest.yaml
  - atlas/nmf.yaml
  - atlas/nmf_zero.yaml
  - atlas/cp_tensor.yaml
  - atlas/normal_mixture.yaml
  - atlas/hidden_markov.yaml
  - atlas/hidden_markov_binary.yaml
  - atlas/attention.yaml
  - atlas/nu_reduced_rank.yaml
  - atlas/nu_deep_linear.yaml
  - atlas/nu_vandermonde.yaml

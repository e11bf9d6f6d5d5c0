"""EM, variational Bayes and posterior sampling, each written once for every family."""

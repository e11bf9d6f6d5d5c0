"""Factorizations of matrices, tensors and covariances."""

"""Priors, and the distributions of their coordinates."""

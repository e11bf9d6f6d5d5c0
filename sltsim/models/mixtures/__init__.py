"""Finite mixtures of exponential families with conjugate priors."""

"""Benchmarks of the gradient kernel on deep linear and tanh networks."""

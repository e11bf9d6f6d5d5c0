"""A model as a differentiable JAX function. Importing this package imports JAX."""

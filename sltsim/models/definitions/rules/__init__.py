"""The distribution of the observations, and the quadrature rules that represent it."""

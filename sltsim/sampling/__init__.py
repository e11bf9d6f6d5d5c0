"""Sequential Monte Carlo: energy functions, MCMC kernels, and the one driver above them."""

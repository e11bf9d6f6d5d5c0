"""MCMC kernels. Each leaves its `TemperedTarget` invariant."""

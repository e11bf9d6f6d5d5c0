"""Theoretical values of λ, m and ν. No simulation code imports this package."""

"""Estimates of λ, ν and m, by extrapolation to n → ∞."""

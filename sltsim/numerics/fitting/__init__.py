"""The limit of a noisy curve as n → ∞."""

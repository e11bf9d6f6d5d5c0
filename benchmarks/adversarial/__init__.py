"""User-defined models whose λ is known exactly, written to provoke a wrong verdict."""

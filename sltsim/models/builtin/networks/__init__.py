"""Neural networks, and the singularities of their zero function."""

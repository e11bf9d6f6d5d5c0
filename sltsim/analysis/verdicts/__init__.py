"""Comparison of estimates with theoretical or conjectured values."""

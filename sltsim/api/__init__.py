"""Functions that simulate and then analyze, for a result in one call."""

"""Dask clusters: starting or connecting to one, and running tasks on it."""

"""The task cache and its keys."""

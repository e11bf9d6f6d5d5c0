"""The public classes with which users define models."""

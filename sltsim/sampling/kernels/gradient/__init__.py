"""Proximal Gauss–Newton HMC, for models with many parameters."""

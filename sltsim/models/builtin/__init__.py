"""Factories of the built-in models. `sltsim.theory.families` gives each its name and its theory."""

"""Shortcuts to built-in models and to the results of one grid point."""

import sltsim
from sltsim.theory.families import load_family


def build_model(family_name, **arguments):
    return load_family(family_name).build_model(**arguments)


def simulate_grid_point(model, **keys):
    """Return the variables of a study with one model, one n and one β, as scalars."""
    return sltsim.simulate(model, **keys).to_dataset().squeeze()

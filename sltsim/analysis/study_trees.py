"""The studies in a tree from `sltsim.simulate` or `sltsim.load`."""

import xarray as xr

from sltsim.analysis.estimation.model_results import ModelResults, read_study, split_by_model


def list_study_trees(tree: xr.DataTree) -> list[xr.DataTree]:
    """Return the children of a tree from `load`, or else `tree` itself, each validated."""
    is_collection = isinstance(tree, xr.DataTree) and "study" not in tree.attrs and tree.children
    study_trees = list(tree.children.values()) if is_collection else [tree]
    for study_tree in study_trees:
        read_study(study_tree)
    return study_trees


def split_studies(tree: xr.DataTree) -> list[ModelResults]:
    """Return the results of each model and method, in every study of `tree`."""
    return [model for study_tree in list_study_trees(tree) for model in split_by_model(study_tree)]

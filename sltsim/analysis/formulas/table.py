"""The table of candidate formulas for the λ of a sweep."""

import numpy as np
import pandas as pd
import xarray as xr

from sltsim.analysis.estimation.model_results import ModelResults, split_by_model
from sltsim.analysis.formulas.validation import ValidatedFormula, find_validated_formulas
from sltsim.analysis.quoted_estimates import select_quoted_rlct
from sltsim.analysis.study_trees import list_study_trees
from sltsim.errors import InputError


def find_formula(tree: xr.DataTree) -> pd.DataFrame:
    """Find the simplest formulas in the swept arguments that give every model's λ.

    The search sees only the smaller models, and each formula must then predict the larger ones.
    It reads no theoretical value or conjecture. A result is a numerical conjecture, not a theorem.

    Parameters
    ----------
    tree : xarray.DataTree
        One study, from `sltsim.simulate` or `sltsim.load`. Its numeric swept arguments are the
        variables, and they must take at least five combinations of values.

    Returns
    -------
    pandas.DataFrame
        Up to five formulas that agree at every point of the sweep, simplest first; empty if the
        data do not decide. `formula` is in the syntax of `conjecture`. The other columns are
        `complexity`, `search_point_count`, `held_out_point_count` and
        `false_positive_probability`, which docs/formulas.md defines.

    Raises
    ------
    SltsimError
        If `tree` does not contain exactly one study.

    Examples
    --------
    With ``"g": [1, 2, 3, 4, 5]`` and d = 5, the first formula is ``g/2``. Two points are too few:

    >>> import sltsim
    >>> keys = {"method": "rlct", "n": 1e10, "precision": 0.02}
    >>> tree = sltsim.simulate("product", sweep={"g": [1, 2]}, arguments={"d": 2}, **keys)
    >>> sltsim.find_formula(tree).empty
    True
    """
    study_tree, *others = list_study_trees(tree)
    if others:
        name = next(iter(tree.children))
        raise InputError(f"tree: it contains several studies; select one, as in tree[{name!r}]")
    return build_formula_table(split_by_model(study_tree))


def build_formula_table(models: list[ModelResults]) -> pd.DataFrame:
    """Return the table of `find_formula` for one study's `models`, reusing their fits."""
    arguments = {
        name: np.array([model.position[name] for model in models], float)
        for name, value in models[0].position.items()
        if not isinstance(value, str)
    }
    low, high = np.transpose([(rlct.low, rlct.high) for rlct in map(select_quoted_rlct, models)])
    rows = find_validated_formulas(arguments, low, high)
    return pd.DataFrame(rows, columns=ValidatedFormula._fields)

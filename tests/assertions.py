"""Assertions that several test files share."""

import numpy as np

from tests import oracle


def assert_agrees(cube, name, exact, exact_se=0.0, *, max_se=0.012):
    """Assert an error of at most four standard errors plus 0.001.

    A noisy estimate would pass that, so its standard error must also be at most `max_se`, which
    is relative for values above 1.
    """
    value, se = float(cube[name]), float(cube[f"{name}_se"])
    assert abs(value - exact) <= 4 * np.hypot(se, exact_se) + 0.001, (name, value, se, exact)
    assert se <= max_se * max(1, abs(exact)), (name, value, se, max_se)


def assert_matches_oracle(tree, d, g, **options):
    for n in tree["n"].values.tolist():
        for beta in tree["beta"].values.tolist():
            for name, exact in oracle.compute_product_values(d, g, n, beta).items():
                assert_agrees(tree.sel(n=n, beta=beta), name, exact, **options)


def assert_runs_differ(tree):
    """Assert that no two SMC runs share their sampler's seed or their data sets."""
    for values in (tree["ladders"]["log_Z"].isel(t=-1), tree["ladders"]["excess_T"]):
        assert len(np.unique(values)) == values.size


def get_verdicts(table, quantity):
    return set(table[table["quantity"] == quantity]["verdict"])

"""`select` and `criteria` against published values: `python -m benchmarks.select_reference DIR`.

DIR contains `faithful.csv` (R's datasets), `galaxies.csv` (MASS), `loo_example_loglik.npy` (loo's
example, as draws × chains × observations) and `sbic_reference.json` (the sBIC vignettes' numbers).
Their licences do not allow them to be distributed with sltsim.
"""

import json
import sys
import warnings
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from sklearn.mixture import GaussianMixture

import sltsim
from benchmarks import print_table

MAX_K = 6
R_LOO_ELPD = {"WAIC": -83.53032631544318, "LOO": -83.5892620050341}
EM_ONLY = {"criteria": ["bic", "sbic"]}


def fit_best_of_50(x, K, covariance):
    """Return scikit-learn's best log-likelihood, among fits with no variance at its lower limit."""
    logliks = []
    for seed in range(50 if K > 1 else 1):
        fit = GaussianMixture(
            K,
            covariance_type=covariance.replace("diagonal", "diag"),
            tol=1e-5,
            max_iter=1000,
            random_state=seed,
        ).fit(x)
        is_matrix = covariance in ("full", "tied")
        variances = np.linalg.eigvalsh(fit.covariances_) if is_matrix else fit.covariances_
        if variances.min() > 10 * fit.reg_covar:
            logliks.append(fit.score(x) * len(x))
    return max(logliks, default=-np.inf)


def compare_with_sklearn(name, x, covariance):
    table = sltsim.select(x, "gaussian", MAX_K, covariance=covariance, **EM_ONLY)
    peer = [fit_best_of_50(x, K, covariance) for K in table.index]
    margins = (table["max_loglik"] - peer).round(3)
    return {"data": name, "covariance": covariance, **margins, "BIC's K": table["bic"].idxmin()}


def compare_with_vignette(galaxies, reference):
    table = sltsim.select(galaxies, "gaussian", 10, **EM_ONLY)
    lam = [[(3 * j - 1 + i - j) / 2 for j in range(1, i + 1)] for i in range(1, 11)]
    columns = {"K": table.index, "loglik": table["max_loglik"], "R loglik": reference["loglik"]}
    for name in ("bic", "sbic"):
        columns |= {name: table[name], f"R {name}": np.negative(reference[name])}
    columns["sbic of R loglik"] = -sltsim.sbic(reference["loglik"], len(galaxies), lam)
    return pd.DataFrame(columns).map("{:g}".format)


def compare_with_loo(loglik):
    array = xr.DataArray(loglik, dims=["draw", "chain", "observation"])
    for order in permutations(array.dims):
        elpd = -loglik.shape[2] * sltsim.criteria(array.transpose(*order))["value"]
        yield {"axes": order} | {name: elpd[name] - value for name, value in R_LOO_ELPD.items()}


if __name__ == "__main__":
    directory = Path(sys.argv[1])
    warnings.simplefilter("ignore", UserWarning)
    faithful = pd.read_csv(directory / "faithful.csv").to_numpy()
    galaxies = pd.read_csv(directory / "galaxies.csv").to_numpy() / 1000
    cases = [("galaxies", galaxies, "full"), ("galaxies", galaxies, "tied")]
    cases += [("faithful", faithful, name) for name in ("full", "diagonal", "tied")]
    cases += [("faithful, standardized", faithful / faithful.std(axis=0), "spherical")]
    print_table(
        "Log-likelihood above scikit-learn's best of 50 starts, by K",
        [compare_with_sklearn(*case) for case in cases],
    )
    reference = json.loads((directory / "sbic_reference.json").read_text("utf-8"))
    print_table("Galaxies", compare_with_vignette(galaxies, reference["galaxies_gaussian_mixture"]))
    print_table("elpd minus R's", compare_with_loo(np.load(directory / "loo_example_loglik.npy")))

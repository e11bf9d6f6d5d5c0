"""Marginal likelihoods of small samples by enumeration, from the priors that the manual states."""

from functools import cache
from itertools import product

import numpy as np
from scipy import stats
from scipy.special import betaln, gammaln, logsumexp, multigammaln

KAPPA = 0.05


def compute_log_matrix_t(z, row_covariance, scatter):
    """Return log p(z) for z ~ N(0, row_covariance ⊗ Σ) and Σ ~ inverse Wishart(scatter, b + 2)."""
    n, b = z.shape
    dof, posterior = b + 2, scatter + z.T @ np.linalg.solve(row_covariance, z)
    determinants = [np.linalg.slogdet(matrix)[1] for matrix in (row_covariance, scatter, posterior)]
    gamma_term = multigammaln((dof + n) / 2, b) - multigammaln(dof / 2, b)
    return gamma_term + (np.dot([-b, dof, -dof - n], determinants) - n * b * np.log(np.pi)) / 2


def bind_gaussian_evidence(x, covariance):
    """Return log p(x[rows] | labels)."""
    z, d = stats.zscore(x), x.shape[1]
    psi = 16 ** (-1 / d)
    scatter = psi * z.T @ z / len(z)

    @cache
    def compute_cluster(rows):
        values, C = z[list(rows)], np.eye(len(rows)) + 1 / KAPPA
        if covariance == "full":
            return compute_log_matrix_t(values, C, scatter)
        if covariance == "diagonal":
            return sum(compute_log_matrix_t(v[:, None], C, psi * np.eye(1)) for v in values.T)
        return compute_log_matrix_t(values.reshape(-1, 1), np.kron(C, np.eye(d)), psi * np.eye(1))

    def compute_evidence(rows, labels):
        jacobian = -len(rows) * np.log(x.std(axis=0)).sum()
        if covariance == "tied":
            C = np.eye(len(rows)) + (labels[:, None] == labels) / KAPPA
            return jacobian + compute_log_matrix_t(z[rows], C, scatter)
        return jacobian + sum(compute_cluster(tuple(rows[labels == k])) for k in set(labels))

    return compute_evidence


def bind_cluster_evidence(x, family, sigma=None, trials=None):
    """Return log p(x[rows] | labels), for components whose columns are independent."""

    def compute_column(j, rows):
        v, n, mean = x[rows, j], len(rows), x[:, j].mean()
        if family == "poisson":
            shape = 1 + v.sum()
            return (
                gammaln(shape) - shape * np.log(n + 1 / mean) - np.log(mean) - gammaln(v + 1).sum()
            )
        if family == "binomial":
            log_choose = -np.log(trials[rows] + 1) - betaln(v + 1, trials[rows] - v + 1)
            return log_choose.sum() + betaln(1 + v.sum(), 1 + (trials[rows] - v).sum())
        if family == "latent_class":
            category_count = len(set(x[:, j]))
            normalizer = gammaln(category_count) - gammaln(category_count + n)
            return normalizer + gammaln(1 + np.bincount(v)).sum()
        C = sigma[j] ** 2 * (np.eye(n) + max((x.var(axis=0) / np.square(sigma)).mean(), 1))
        return stats.multivariate_normal.logpdf(v - mean, cov=C)

    @cache
    def compute_cluster(rows):
        return sum(compute_column(j, list(rows)) for j in range(x.shape[1]))

    return lambda rows, labels: sum(compute_cluster(tuple(rows[labels == k])) for k in set(labels))


def enumerate_free_energy(compute_evidence, rows, K, alpha=1.0):
    """Sum over all Kⁿ labelings of `rows`, with the first label fixed by symmetry."""
    labelings = np.array([(0, *rest) for rest in product(range(K), repeat=len(rows) - 1)])
    counts = (labelings[..., None] == np.arange(K)).sum(axis=1)
    log_priors = (gammaln(alpha + counts) - gammaln(alpha)).sum(axis=1)
    log_priors += gammaln(K * alpha) - gammaln(K * alpha + len(rows))
    evidences = [compute_evidence(np.asarray(rows), labels) for labels in labelings]
    return -logsumexp(log_priors + evidences) - np.log(K)


def build_cases():
    """Return, by name, ten observations, the arguments of `select`, and log p(x | labels)."""
    rng = np.random.default_rng(0)
    labels = np.arange(10)[:, None] % 2
    points = rng.normal(3 * labels, 1, (10, 2)) * [1, 50] + [0, 1000]
    trials = rng.integers(5, 15, 10)
    cases = {
        name: (
            points,
            {"family": "gaussian", "covariance": name},
            bind_gaussian_evidence(points, name),
        )
        for name in ("full", "diagonal", "tied", "spherical")
    }
    for name, x, options in (
        ("sigma", points, {"family": "gaussian", "sigma": [1, 60]}),
        ("poisson", rng.poisson(2 + 5 * labels, (10, 2)), {"family": "poisson"}),
        (
            "binomial",
            rng.binomial(trials[:, None], 0.2 + 0.5 * labels),
            {"family": "binomial", "trials": trials},
        ),
        ("latent_class", rng.binomial([1, 1, 2], 0.2 + 0.6 * labels), {"family": "latent_class"}),
    ):
        cases[name] = x, options, bind_cluster_evidence(x, **options)
    return cases

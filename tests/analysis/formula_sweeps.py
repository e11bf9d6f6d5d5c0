"""Sweeps with known formulas for λ, and simulated intervals around their values."""

import itertools

import numpy as np

from sltsim.analysis.formulas.validation import find_validated_formulas
from sltsim.theory.expressions import evaluate_expression


def build_grid(condition=lambda **_: True, **axes):
    points = (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))
    return [point for point in points if condition(**point)]


def is_balanced(M, N, H):
    return 2 * max(M, N, H) <= M + N + H


# name: (the true formula, the points of the sweep)
SWEEPS = {
    "Theorem 12": ("(H + 1)/4", build_grid(H=range(2, 7))),
    "Theorem 12, any N": ("N/2 + (H - 1)*min(N, 2)/4", build_grid(H=range(1, 5), N=range(1, 5))),
    "g/2": ("g/2", build_grid(lambda d, g: g <= d, d=range(1, 5), g=range(1, 5))),
    "constant": ("1/2", build_grid(d=range(1, 6))),
    "factor analysis, p = 6": (
        "(6*(k + 2) + r*(7 - k))/4",
        build_grid(lambda k, r: r <= k, k=range(1, 4), r=range(4)),
    ),
    "factor analysis": (
        "(p*(k + 2) + r*(p - k + 1))/4",
        build_grid(lambda p, k, r: r <= k, p=range(6, 9), k=range(1, 4), r=range(4)),
    ),
    "minimum": ("H*min(M, N)/2", build_grid(M=range(1, 4), N=range(1, 4), H=range(1, 4))),
    "parity": ("(24*H - H^2 + H % 2)/8", build_grid(H=range(1, 11))),
    "reduced rank, balanced": (
        "(2*H*(M + N) - (M - N)^2 - H^2 + (M + N + H) % 2)/8",
        build_grid(is_balanced, M=range(1, 6), N=range(1, 6), H=range(1, 6)),
    ),
    "Dirichlet mixture": (
        "N/2 + min(alpha/2, N/4)",
        build_grid(N=range(1, 5), alpha=[0.5, 1, 1.5, 2]),
    ),
}


def evaluate_at_points(formula, points):
    return np.array([evaluate_expression(formula, point) for point in points])


def find_from_noisy_values(points, values, rng, half_width_limits=(0.01, 0.03)):
    """Run the search on 95% intervals with normal errors around `values`."""
    half_widths = rng.uniform(*half_width_limits, len(points))
    estimates = rng.normal(values, half_widths / 1.96)
    arguments = {name: np.array([point[name] for point in points]) for name in points[0]}
    return find_validated_formulas(arguments, estimates - half_widths, estimates + half_widths)

"""Local λ of a two-layer linear network at points where A and B have the ranks a and b.

The exact value is (aN + bM − ab)/2 + R(M − a, N − b, H − a − b + r, 0), where R is λ of
reduced-rank regression and r is the rank of BA.
"""

from fractions import Fraction

import numpy as np
from scipy import stats

import sltsim
from benchmarks import measure_cpu_time, print_table
from sltsim.theory.closed_forms import compute_reduced_rank_rlct

# M, H, N, a, b, r
PATTERNS = [
    (2, 2, 2, 2, 0, 0),
    (3, 3, 3, 1, 1, 0),
    (4, 3, 4, 2, 1, 1),
    (5, 4, 5, 3, 2, 2),
    (6, 5, 6, 2, 3, 1),
]


def measure_pattern(M, H, N, a, b, r):
    A = np.eye(H, a) @ np.eye(a, M)
    B = np.eye(N, b) @ np.eye(b, H, a - r)  # its row space shares r dimensions with A's image
    product = B @ A
    prior = dict.fromkeys("AB", stats.norm())
    at = {"A": A, "B": B}
    model = sltsim.Loss(residuals=lambda A, B: B @ A - product, prior=prior, truth=at)
    result, seconds = measure_cpu_time(sltsim.estimate_rlct, model, at, precision=0.002)
    remainder, _ = compute_reduced_rank_rlct(M - a, N - b, H - a - b + r, 0)
    exact = Fraction(a * N + b * M - a * b, 2) + remainder
    return {
        "widths": f"{M}-{H}-{N}",
        "ranks": f"{a}, {b}, {r}",
        "d": model.prior.dimension,
        "exact": str(exact),
        "λ": f"{result.estimate:.3f} ± {result.se:.3f}",
        "error": f"{result.estimate / exact - 1:.2%}",
        "fraction": str(result.fraction),
        "CPU s": seconds,
        "note": result.note,
    }


if __name__ == "__main__":
    print_table("Local λ", [measure_pattern(*pattern) for pattern in PATTERNS])

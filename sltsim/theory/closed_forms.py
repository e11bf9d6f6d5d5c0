"""Formulas for λ, m and ν that several families share."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations

import numpy as np

from sltsim.numerics.quadrature import build_normal_rule
from sltsim.numerics.stable import normalize_log_weights
from sltsim.theory.invariants import Invariants


def compute_quasi_regular_invariants(d: int, g: int) -> Invariants:
    """Yamada's Theorem 14, for d parameters in g blocks. With g = d the model is regular."""
    return Invariants(Fraction(g, 2), d - g + 1, Fraction(g, 2))


def compute_mixture_rlct(H: int, r: int, N: int, alpha: float) -> tuple[Fraction, int]:
    """Return λ and m of H components in N dimensions, with r true ones and Dirichlet(α) weights.

    A redundant component either vanishes, which adds α/2, or merges, which adds N/4.
    """
    increment = min(Fraction(alpha).limit_denominator() / 2, Fraction(N, 4))
    return Fraction(r * N + r - 1, 2) + (H - r) * increment, H - r + 1 if alpha == N / 2 else 1


def compute_linear_network_rlct(widths: Sequence[int], r: int) -> tuple[Fraction, int]:
    """Return λ and m of a product of matrices with these `widths`, whose true rank is r.

    Aoyagi (2024), as restated in Theorem 8.6 of Lehalleur and Rimányi (2024), whose m omits the +1.
    """
    M, depth = sorted(width - r for width in widths), len(widths) - 1
    k = next((k for k in range(1, depth) if sum(M[: k + 1]) < k * M[k + 1]), depth)
    total = sum(M[: k + 1])
    a = total % k
    pair_sum = sum(first * second for first, second in combinations(M[: k + 1], 2))
    rlct = Fraction(r * (widths[0] + widths[-1] - r) + pair_sum, 2)
    return rlct + Fraction(a * (k - a) - (k - 1) * total**2, 4 * k), a * (k - a) + 1


def compute_reduced_rank_rlct(M: int, N: int, H: int, r: int) -> tuple[Fraction, int]:
    """Return λ = R(M, N, H, r) and m, for M inputs, N outputs, rank H and true rank r."""
    return compute_linear_network_rlct([M, H, N], r)


def compute_vandermonde_invariants(M: int, N: int, H: int, Q: int) -> Invariants:
    """Aoyagi's results for N = 1 and for H ≤ 3, and otherwise half the codimension as a bound."""
    bound = Fraction(H * min(M, N), 2)
    if N == 1:  # recalled, except for M = 1 and Q = 2
        k = max(k for k in range(H + 1) if M * k * (Q * (k - 1) + 2) <= 2 * H)
        rlct = Fraction(M * Q * k * (k + 1) + 2 * H, 4 + 4 * k * Q)
        return Invariants(rlct, 1 + (M * k * (Q * (k - 1) + 2) == 2 * H))
    if H > 3:
        return Invariants(rlct_max=bound)
    # recalled
    candidates = [
        Fraction(b * N + (H - b) * M + Q * (a * (N + a - b) + (H - a) * M), 2 * Q + 2)
        for a, b in combinations(range(1, H + 1), 2)
    ]
    if H == 3:
        candidates.append(Fraction(3 * N + 3 * Q * (N + M - 1), 4 * Q + 2))
    return Invariants(min([bound, *candidates]))


def compute_singular_fluctuation(beta: float, p: float, *, is_one_sided: bool) -> float:
    """Return (β/2)·E_ξ Var(u), for ξ ~ N(0, 1) and u weighted by |u|^(p−1)·exp(β(ξu − u²/2)).

    This is ν for K = u²/2 when u has prior density ∝ |u|^(p−1), on the line or on u ≥ 0.
    """
    xi, xi_weights = build_normal_rule(96)
    # The trapezoid rule in log u absorbs the singularity at 0, and in u it resolves the peak.
    width = 1 / np.sqrt(beta)
    s = np.arange(-40 / p, np.abs(xi).max() / width + 12, 0.2)
    u = width * np.logaddexp(0, s)
    log_measure = (p - 1) * np.log(u) - np.logaddexp(0, -s)
    if not is_one_sided:
        u, log_measure = np.concatenate([u, -u]), np.tile(log_measure, 2)
    weights = normalize_log_weights(log_measure + beta * (xi * u - u**2 / 2))
    return float(beta / 2 * xi_weights @ (weights @ u**2 - (weights @ u) ** 2))

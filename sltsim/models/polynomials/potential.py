"""A polynomial K as a potential, evaluated through its sum of squares."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from flint import fmpq_mpoly

from sltsim.errors import ModelError
from sltsim.models.definitions.precision import MAX_SAMPLE_SIZE, estimate_largest_n
from sltsim.models.interfaces import DifferentiablePotential, Potential
from sltsim.models.measures.distributions import Uniform
from sltsim.models.measures.prior import Parameter, Prior
from sltsim.models.measures.user_priors import replace_distributions
from sltsim.models.neighborhood import localize_at_point, pack_point
from sltsim.models.optimum import minimize_residuals
from sltsim.models.polynomials.parser import (
    convert_to_rational,
    get_variable_names,
    parse_polynomials,
)
from sltsim.models.polynomials.squares import Square, decompose_polynomial, square_generator
from sltsim.numerics import Array

# Orders of vanishing such as 8 and 10 give values of λ so close that they separate only at large t.
_MIN_HIGH_DEGREE, _MAX_HIGH_DEGREE_N = 7, 1e56
_RESOLVED_DIGITS = 13
_COMPLEX_STEP = 1e-80
_MAX_WEIGHT_EXPONENT = 100
_MAX_ZERO_FRACTION = 1e-24  # of K under the prior


class PolynomialPotential(DifferentiablePotential):
    """K = Σ squares, divided by a constant that does not affect λ or m."""

    def __init__(self, squares: Sequence[Square], prior: Prior) -> None:
        self.prior, self.optimal_w = prior, prior.mean
        factors = {str(f): f for square in squares for f in square.factors + square.remainders}
        factor_indices = {key: index for index, key in enumerate(factors)}
        monomials = sorted({monomial for f in factors.values() for monomial in f.monoms()})
        monomial_indices = {monomial: index for index, monomial in enumerate(monomials)}
        self.monomial_rows = _pad_indices([np.repeat(range(len(m)), m) for m in monomials])
        self.coefficients = np.zeros((len(factors), len(monomials)))
        for row, factor in zip(self.coefficients, factors.values(), strict=True):
            for monomial, coefficient in factor.terms():
                row[monomial_indices[monomial]] = _convert_to_float(coefficient)
        self.factor_rows, self.remainder_rows = (
            _pad_indices([[factor_indices[str(f)] for f in row] for row in rows])
            for rows in zip(*((s.factors, s.remainders) for s in squares), strict=True)
        )
        d = prior.coordinate_count
        monomial_forms = np.reshape([(*map(int, m), not any(m)) for m in monomials], (-1, d + 1))
        is_linear = np.array([f.total_degree() == 1 for f in factors.values()], dtype=bool)
        forms = self.coefficients[is_linear] @ monomial_forms
        self.hyperplanes = forms / np.linalg.norm(forms[:, :d], axis=1, keepdims=True)
        counts = (self.factor_rows[..., None] == np.flatnonzero(is_linear)).sum(axis=0)
        self.hyperplane_orders = np.maximum(2 * counts.max(axis=0), 1)
        self.weights = np.array([[_convert_to_float(square.weight)] for square in squares])
        self.has_remainder = any(s.remainders or s.weight < 0 for s in squares)

    def compute_divergence(self, w: Array) -> tuple[Array, Array]:
        factors = self.coefficients @ _multiply_rows(w, self.monomial_rows)
        products = _multiply_rows(factors, self.factor_rows)
        weights = self.weights
        if self.has_remainder:
            weights = weights * _multiply_rows(factors, self.remainder_rows)
        return (weights * products**2).sum(axis=0), np.sqrt(2 * np.abs(weights)) * products

    def compute_gradient(self, w: Array) -> Array:
        """Differentiate by a complex step, which has no cancellation."""
        steps = 1j * _COMPLEX_STEP * np.eye(len(w))[..., None]
        return np.array([self.compute_divergence(w + h)[0].imag for h in steps]) / _COMPLEX_STEP


def build_polynomial_potential(
    polynomial: str | Sequence[str],
    constants: Mapping[str, float],
    distributions: Mapping[str, Any] | None = None,
    at: Mapping[str, Any] | None = None,
) -> Potential:
    """Return K from a string, or the sum of the squares of a list of generators.

    A variable that has no entry in `distributions` is uniform within 1 of the origin, or of `at`.
    """
    is_ideal = not isinstance(polynomial, str)
    term_lists = parse_polynomials(polynomial if is_ideal else [str(polynomial)], constants)
    sums = [sum(terms[1:], terms[0]) for terms in term_lists]
    names = get_variable_names(sums[0])
    prior = _build_box_prior(names, np.zeros(len(names)))
    if at is not None:
        prior = _build_box_prior(names, pack_point(prior, at)[:, 0])
    if is_ideal:
        squares = [square_generator(generator) for generator in sums if generator]
    else:
        squares = decompose_polynomial(term_lists[0])
    minimum = 0.0
    if at is not None and squares:
        K = sum((f**2 for f in sums), 0 * sums[0]) if is_ideal else sums[0]
        if value := _evaluate_critical_value(K, pack_point(prior, at)[:, 0]):
            squares, minimum = decompose_polynomial([K - value]), _convert_to_float(value)
    if not any(square.factors or square.remainders for square in squares):
        raise ModelError("the polynomial is constant")

    model = PolynomialPotential(squares, replace_distributions(prior, distributions or {}))
    K_scale = np.abs(model.compute_divergence(model.prior.draw_test_points(256))[0]).mean()
    model.weights /= K_scale
    degree = max(f.total_degree() for f in sums) * (2 if is_ideal else 1)
    model.largest_n = _MAX_HIGH_DEGREE_N if degree >= _MIN_HIGH_DEGREE else MAX_SAMPLE_SIZE
    if at is not None:
        local = localize_at_point(model, at)
        assert local.neighborhood is not None
        minimum += local.neighborhood.minimum * K_scale
        local.neighborhood = local.neighborhood._replace(minimum=minimum)
        return local
    _validate_sign(model)
    model.optimal_w = _find_zero(model)
    resolved_n = estimate_largest_n(model, max_n=model.largest_n)
    if len(squares) == 1 and not model.has_remainder and not model.optimal_w.any():
        # The particles leave the zeros that set that limit. They fill a volume of about t^(−λ).
        exponent = min(_RESOLVED_DIGITS / _bound_rlct(squares[0]), 99)
        resolved_n = max(resolved_n, min(float(f"1e{2 * int(exponent // 2)}"), model.largest_n))
    model.largest_n = resolved_n
    if model.largest_n < MAX_SAMPLE_SIZE:
        model.rounding_limit = model.largest_n
    return model


def _bound_rlct(square: Square) -> float:
    """Bound λ from above, by the orders of vanishing at 0 and on hyperplanes through 0."""
    orders = [int(min(map(sum, factor.monoms()))) for factor in square.factors]
    pairs = zip(square.factors, orders, strict=True)
    planes = Counter(str(f) for f, order in pairs if order == f.total_degree() == 1)
    dimension = square.factors[0].context().nvars()
    return 1 / max(2 * sum(orders) / dimension, 2 * max(planes.values(), default=0), 1)


def _build_box_prior(names: list[str], center: Array) -> Prior:
    pairs = zip(names, center, strict=True)
    return Prior({name: Parameter(Uniform(value - 1, value + 1), ()) for name, value in pairs})


def _evaluate_critical_value(K: fmpq_mpoly, point: Array) -> Any:
    """Return K at `point` if its gradient there is exactly 0, so that it is subtracted exactly."""
    values = [convert_to_rational(float(value)) for value in point]
    is_critical = all(K.derivative(index)(*values) == 0 for index in range(len(values)))
    return K(*values) if is_critical else 0


def _validate_sign(model: PolynomialPotential) -> None:
    """Search for a negative value near the zeros of K, where its sign would change."""
    if not model.has_remainder:
        return
    prior = model.prior
    draws = prior.draw_test_points(2048)
    zeros = minimize_residuals(model.compute_residuals, prior, draws[:, :32], 0)[0]
    centers = np.resize(np.hstack([zeros, prior.mean]).T, draws.T.shape).T
    for fraction in np.geomspace(1, 1e-4, 9):
        w = centers + fraction * (draws - centers)
        K = model.compute_divergence(w)[0]
        if K.min() < -1e-13:  # beyond rounding error
            raise ModelError(
                f"K is negative at {prior.format_particle(w[:, K.argmin()])}; "
                "give a non-negative polynomial, or a list of generators, which are squared"
            )


def _find_zero(model: PolynomialPotential) -> Array:
    prior = model.prior
    starts = np.hstack([np.clip(0, prior.low, prior.high), prior.draw_test_points(32)])
    w, cost = minimize_residuals(model.compute_residuals, prior, starts, 1e-40)
    is_zero = cost <= (1e-13 if model.has_remainder else _MAX_ZERO_FRACTION)
    has_constant = not model.has_remainder and (model.factor_rows < 0).all(axis=0).any()
    if has_constant or not is_zero.any():
        raise ModelError(
            f"K has no zero within the prior, and is smallest at "
            f"{prior.format_particle(w[:, cost.argmin()])}; widen the prior, or set at to a minimum"
        )
    return w[:, [is_zero.argmax()]]


def _convert_to_float(value: Any) -> float:
    if not 10**-_MAX_WEIGHT_EXPONENT < abs(int(value.p) / int(value.q)) < 10**_MAX_WEIGHT_EXPONENT:
        raise ModelError(f"a coefficient is outside the limits of 10^±{_MAX_WEIGHT_EXPONENT}")
    return int(value.p) / int(value.q)


def _pad_indices(rows: Sequence[Any]) -> Array:
    """Return an array of shape (longest row, rows). The padding −1 stands for a factor of 1."""
    padded = np.full((max(1, *map(len, rows)), len(rows)), -1)
    for index, row in enumerate(rows):
        padded[: len(row), index] = row
    return padded


def _multiply_rows(values: Array, indices: Array) -> Array:
    values = np.concatenate([values, np.ones((1, values.shape[1]))])
    product = values[indices[0]]
    for row_indices in indices[1:]:
        product = product * values[row_indices]
    return product

"""One interface for SciPy's two kinds of univariate distribution: that of the frozen kind."""

from typing import Any

import numpy as np

from sltsim.numerics import Array


class RandomVariableAdapter:
    """Wraps a random variable such as `stats.Normal()` or the result of `stats.truncate`."""

    def __init__(self, variable: Any) -> None:
        self.variable = variable

    def support(self) -> tuple[Array, Array]:
        return self.variable.support()

    def stats(self) -> tuple[Array, Array]:
        return self.variable.mean(), self.variable.variance()

    def ppf(self, p: Any) -> Array:
        return self.variable.icdf(np.asarray(p))

    def logpdf(self, x: Array) -> Array:
        return self.variable.logpdf(x)

    def logpmf(self, x: Array) -> Array:
        return self.variable.logpmf(x)

    def rvs(self, size: Any, random_state: np.random.Generator) -> Array:
        # `sample` appends the shape of the distribution's parameters, which `size` includes.
        return self.ppf(random_state.random(size))


def convert_to_frozen(value: Any) -> Any:
    """Return a univariate SciPy distribution with the frozen interface, and otherwise None."""
    if hasattr(value, "dist") or isinstance(value, RandomVariableAdapter):
        return value
    return RandomVariableAdapter(value) if hasattr(value, "icdf") else None


def is_discrete(frozen: Any) -> bool:
    if isinstance(frozen, RandomVariableAdapter):  # each has both `pdf` and `pmf`
        return has_scipy_class(frozen.variable, "DiscreteDistribution")
    return hasattr(frozen, "pmf")


def get_family_name(frozen: Any) -> str:
    """Return a name such as "norm". A random variable has one only if it is normal or uniform."""
    if not isinstance(frozen, RandomVariableAdapter):
        return frozen.dist.name
    names = {"Normal": "norm", "Uniform": "uniform"}
    return next((name for key, name in names.items() if has_scipy_class(frozen.variable, key)), "")


def has_scipy_class(value: Any, class_name: str) -> bool:
    """Compare names, since SciPy does not export these classes."""
    return any(
        base.__name__ == class_name and base.__module__.startswith("scipy.")
        for base in type(value).__mro__
    )

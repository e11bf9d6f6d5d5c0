"""A model with its exact λ.

The derivations use three rules. Unless stated, x is uniform on [−1, 1], and K ≍ K′ means that
their ratio is bounded above and below near the zeros, so that they have the same λ.

- Monomial: K = ∏|wᵢ|^kᵢ under a prior ∝ ∏|wᵢ|^hᵢ has λ = min (hᵢ + 1)/kᵢ.
- Sum: for terms in disjoint parameters, the λ add.
- Minimum: λ is the least local λ over the zeros of K in the prior's support.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from scipy import stats

NORMAL, UNIFORM, UNIT_INTERVAL = stats.norm(), stats.uniform(-1, 2), stats.uniform()


class Case(NamedTuple):
    name: str
    category: str
    rlct: Fraction
    build_model: Callable[[], Any]  # its docstring derives `rlct`


class CaseSet(dict[str, Case]):
    """Cases by name."""

    def add_case(self, case: Case) -> None:
        self[case.name] = case

    def register_factory(self, category: str, rlct: str) -> Callable[[Callable[[], Any]], Any]:
        """Return a decorator that adds the function `build_<name>` as the case `name`."""

        def register(factory: Callable[[], Any]) -> Callable[[], Any]:
            name = factory.__name__.removeprefix("build_")
            self.add_case(Case(name, category, Fraction(rlct), factory))
            return factory

        return register

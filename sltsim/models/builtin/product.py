"""Regressions that depend on their parameters mostly through the product of each block."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from sltsim.errors import NoSuchModel
from sltsim.models.builtin.argument_types import PositiveFloat, PositiveInt
from sltsim.models.definitions.regression import Regression
from sltsim.models.definitions.rules.rule_selection import InputRules, RuleSelector
from sltsim.models.measures.distributions import Uniform
from sltsim.models.structure import ProductBlocks
from sltsim.numerics import Array


class _BlockRegression(Regression):
    """Its rule is given. It resolves K near the zeros, though it may lack rank elsewhere."""

    def _select_rules(self, selector: RuleSelector, node_count: int | None) -> InputRules:
        return selector.build_gauss_rules(node_count or 1)


def build_block_regression(
    mean: Callable[..., Array],
    shapes: Mapping[str, int | tuple[()]],
    blocks: list[slice],
    scale: float = 1.0,
    **options: Any,
) -> Regression:
    """Return a model whose truth is 0 and whose prior is uniform on ±scale."""
    prior = dict.fromkeys(shapes, Uniform(-scale, scale))
    truth = {name: np.zeros(shape) for name, shape in shapes.items()}
    model = _BlockRegression(mean, prior, truth, largest_n=1e30, **options)
    model.structure = ProductBlocks(blocks, scale)
    return model


def build_product(d: PositiveInt = 2, g: PositiveInt = 1, scale: PositiveFloat = 1.0) -> Regression:
    """x ~ N(u, I), where uⱼ is the product of block j of g nearly equal blocks, larger first."""
    if g > d:
        raise NoSuchModel(f"g={g} blocks cannot be formed from d={d} parameters")
    blocks = [slice(block[0], block[-1] + 1) for block in np.array_split(np.arange(d), g)]

    def compute_mean(x: Array, w: Array) -> Array:
        return np.array([w.T[block].prod(axis=0) for block in blocks]).T

    return build_block_regression(compute_mean, {"w": d}, blocks, scale, inputs=[0])

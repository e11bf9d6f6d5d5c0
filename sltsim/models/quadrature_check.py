"""Whether a model's quadrature rule resolves K where the particles are.

A rule can have zeros that K lacks: between two nodes if the model has a kink, or along a direction
that the nodes do not distinguish. The particles collect there, and λ is underestimated. A finer
rule then gives them a much larger K. An error by a bounded factor does not change λ.
"""

import math

import numpy as np

from sltsim.models.interfaces import Potential, StatisticalModel
from sltsim.numerics import Array

_PARTICLE_COUNT = 32  # for each t of each run
_CHUNK_VALUE_COUNT = 60_000
_MAX_RATIO = 2.0
_NEGLIGIBLE_ENERGY = 0.05  # of t·K
_FAILURE_FRACTION, _ONSET_FRACTION = 0.05, 0.01
# The bias of t·E[K] is about the fraction's slope in log t, so slow growth causes little.
_MAX_ONSET_RATIO = 1e3
_MIN_FAILURE_T = 1e4  # below this, particles far from the truth have errors that later vanish


def estimate_unresolved_fractions(
    model: Potential, particle_sets: list[Array], ts: list[float]
) -> list[float]:
    """Return the fraction of each set at which the two rules disagree on t·K."""
    if not isinstance(model, StatisticalModel) or model.check_rules is None or not ts:
        return [0.0] * len(ts)
    indices = np.linspace(0, particle_sets[0].shape[1] - 1, _PARTICLE_COUNT).astype(int)
    w = np.hstack([particles[:, indices] for particles in particle_sets])
    energies = []
    with np.errstate(all="ignore"):
        for rule in model.check_rules:
            chunk_count = min(w.shape[1], 1 + w.shape[1] * len(rule.weights) // _CHUNK_VALUE_COUNT)
            chunks = np.array_split(w, chunk_count, axis=1)
            K = np.concatenate([model.integrate_divergence(chunk, rule) for chunk in chunks])
            energies.append(_NEGLIGIBLE_ENERGY + np.array(ts)[:, None] * K.reshape(len(ts), -1))
        is_resolved = np.abs(np.log(energies[0] / energies[1])) < math.log(_MAX_RATIO)
    return (1 - is_resolved.mean(axis=1)).tolist()


def find_largest_resolved_t(ts: Array, unresolved_fractions: Array) -> float:
    """Return the last t before the onset of the first failure, 0 if none is, or ∞ if none fails."""
    is_failure = (unresolved_fractions > _FAILURE_FRACTION) & (ts >= _MIN_FAILURE_T)
    if not is_failure.any():
        return math.inf
    failure_t = ts[is_failure].min()
    is_resolved = (unresolved_fractions <= _ONSET_FRACTION) & (ts < failure_t)
    is_resolved |= (unresolved_fractions <= _FAILURE_FRACTION) & (
        ts <= failure_t / _MAX_ONSET_RATIO
    )
    return float(ts[is_resolved].max(initial=0))

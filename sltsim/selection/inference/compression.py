"""A few weighted points that give the log-likelihood of a large sample with few columns.

log p(x|w) is smooth in x. So the sample is cut into cells, and each cell is replaced by a subset
with non-negative weights that has the same polynomial moments (Tchakaloff's theorem). A narrow
component can exploit a heavy point, so each result must be checked against the whole sample.
"""

import heapq
import math
from collections.abc import Iterator
from itertools import combinations_with_replacement, count, islice

import numpy as np
from scipy.optimize import nnls

from sltsim.numerics import Array
from sltsim.selection.families.base import Family, Sample

_DEGREES = {1: 5, 2: 5, 3: 4, 4: 4, 5: 4}  # by the number of coordinates
_INITIAL_CELL_COUNT = 24
_MAX_SIZE_FRACTION = 0.5
_MIN_SUBSAMPLE_SIZE = 4000
_MAX_LOGLIK_ERROR = 0.05  # root mean square, in nats


class Compressions:
    """Ever finer approximations of a family's sample, and finally the sample itself.

    Each is computed when an iteration first reaches it.
    """

    def __init__(self, family: Family) -> None:
        self.family, self._remaining = family, _iterate_compressions(family.sample)
        self.samples = [next(self._remaining)]

    def __iter__(self) -> Iterator[Sample]:
        for sample in self.samples:
            yield sample
            if sample is self.samples[-1]:
                self.samples += islice(self._remaining, 1)

    def build_search_sample(self) -> Sample:
        """Return a sample for comparing EM's starts: a compression, or else a weighted subsample.

        The subsample favors outlying points, so that a small and distant cluster stays in it.
        """
        sample = self.samples[0]
        size = max(_MIN_SUBSAMPLE_SIZE, len(sample.counts) // 10)
        if sample is not self.family.sample or len(sample.counts) < 2 * size:
            return sample
        offsets = sample.points - np.average(sample.points, axis=0, weights=sample.counts)
        distances = np.vecdot(offsets, offsets)
        masses = sample.counts * (1 + distances / np.average(distances, weights=sample.counts))
        probabilities = np.minimum(size * masses / masses.sum(), 1)
        index = np.flatnonzero(np.random.default_rng(0).random(len(masses)) < probabilities)
        counts = sample.counts[index] / probabilities[index]
        return sample.take(index, counts * sample.n / counts.sum())

    def is_accurate(self, sample: Sample, moments: Array, beta: float = 1) -> bool:
        """Return whether `sample` gives β times the log-likelihood at `moments`."""
        family = self.family
        if sample.counts is family.sample.counts:
            return True
        coefficients = family.compute_coefficients(moments)
        approximate, exact = (
            family.compute_expected_statistics(s, coefficients)[0] for s in (sample, family.sample)
        )
        return beta * math.sqrt(np.mean((approximate - exact) ** 2)) < _MAX_LOGLIK_ERROR


def _iterate_compressions(sample: Sample) -> Iterator[Sample]:
    point_count, coordinate_count = sample.points.shape
    if degree := _DEGREES.get(coordinate_count):
        cell_size, cell_count = math.comb(coordinate_count + degree, degree), _INITIAL_CELL_COUNT
        while cell_count * cell_size < _MAX_SIZE_FRACTION * point_count:
            cells = _split_cells(sample, cell_count)
            parts = zip(*(_match_moments(sample, cell, degree) for cell in cells), strict=True)
            yield sample.take(*map(np.concatenate, parts))
            cell_count *= 2
    yield sample


def _split_cells(sample: Sample, cell_count: int) -> list[Array]:
    """Repeatedly bisect the cell of largest count × width², and return each cell's indices."""
    heap: list[tuple[float, int, Array, Array]] = []
    serial_numbers = count()

    def push_cell(index: Array) -> None:
        x = sample.points[index]
        low, extent = x.min(axis=0), np.ptp(x, axis=0)
        axis = extent.argmax()
        priority = sample.counts[index].sum() * extent[axis] ** 2
        is_lower = x[:, axis] - low[axis] <= extent[axis] / 2
        heapq.heappush(heap, (-priority, next(serial_numbers), index, is_lower))

    push_cell(np.arange(len(sample.counts)))
    while len(heap) < cell_count and heap[0][0] < 0:
        *_, index, is_lower = heapq.heappop(heap)
        push_cell(index[is_lower])
        push_cell(index[~is_lower])
    return [index for *_, index, _ in heap]


def _match_moments(sample: Sample, index: Array, degree: int) -> tuple[Array, Array]:
    """Return the indices and weights of a subset with the cell's moments up to `degree`."""
    x, counts = sample.points[index], sample.counts[index]
    if len(index) <= math.comb(x.shape[1] + degree, degree):
        return index, counts
    x = (x - x.mean(axis=0)) / (np.ptp(x, axis=0) / 2 + 1e-300)
    factors = np.vstack([np.ones(len(x)), x.T])
    terms = combinations_with_replacement(range(len(factors)), degree)
    monomials = np.array([factors[list(term)].prod(axis=0) for term in terms])
    weights = nnls(monomials, monomials @ counts)[0]
    return index[weights > 0], weights[weights > 0]

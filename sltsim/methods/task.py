"""A task: one independent run of a method on one model, for the grid points that it still lacks.

The sampler's generator is seeded by the seed, the model and the run index. The data's generator is
seeded by the seed, the truth, n and the run index, so models and methods with one truth share data.
"""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, NotRequired, Protocol, TypedDict

import numpy as np

from sltsim.models.interfaces import Potential, StatisticalModel
from sltsim.models.zeros import localize_model, shrink_box
from sltsim.numerics.seeding import create_rng, hash_rounded_arrays

MIN_RUN_COUNT = 16  # a fixed number of data sets is divided among this many runs


class GridPoint(NamedTuple):
    n: float
    beta: float

    @property
    def key(self) -> str:
        return f"{self.n!r} {self.beta!r}"


class PointResult(TypedDict):
    data_set_count: int
    moments: dict[str, list[float]]  # each variable's best mean, plain mean and variance
    values: NotRequired[dict[str, list[float]]]  # of each data set, in a study with `replicates`
    snapshot: NotRequired[dict[str, Any]]


class TemperingTrace(TypedDict):
    """Lists have one entry for each scheduled t. The keys are the cube's variables."""

    t_E_K: list[float]
    log_Z: list[float]
    level_memory: list[float]
    level_ess: list[float]
    level_unresolved: list[float]
    prior_K: float
    derivatives_traced: bool | None  # None if no kernel needs derivatives


class CompetingZero(TypedDict):
    """A zero of K near which t·E[K] appears to end below that of the main run."""

    w: list[float]
    label: str
    largest_n: float  # of the model that is localized at it


class ZeroSearch(TypedDict, total=False):
    competing_zero: CompetingZero
    final_location: str  # of the particles, if it is far from the optimal parameter
    depends_on_radius: bool  # whether a local model's t·E[K] is larger in a smaller box
    weak_parameters: str  # those whose effect on K is too small to have settled


class TaskResult(TypedDict):
    """Plain data, so that the task cache can store it as JSON."""

    run_index: int
    points: dict[str, PointResult]  # by `GridPoint.key`
    trace: NotRequired[TemperingTrace]
    zero_searches: NotRequired[dict[str, ZeroSearch]]  # by the key of the task's largest point
    variant: NotRequired[str]  # `Task.variant`


@dataclass(frozen=True)
class TaskSettings:
    """Together with a grid point and a run index, these determine a result."""

    pickled_model: bytes
    model_id: str  # a hash of the model's name and arguments
    method: str
    seed: int
    effort: float
    replicates: int | None
    snapshots: int
    device: str = "cpu"


@dataclass(frozen=True)
class Task:
    settings: TaskSettings
    run_index: int
    points: tuple[GridPoint, ...]
    searches_zeros: bool = False
    center: tuple[float, ...] | None = None  # of a localized prior; only the trace is then needed
    shrink_count: int = 0  # of a local model's box
    variant: str = ""  # separates a group's cached runs at another effort, center or radius
    run_count: int = 1  # consecutive runs from `run_index`, which are sampled as one batch

    def split_runs(self) -> list["Task"]:
        """Return a task for each run. Only the first can search for zeros."""
        later = replace(self, run_count=1, searches_zeros=False)
        indices = range(self.run_index + 1, self.run_index + self.run_count)
        return [replace(self, run_count=1), *(replace(later, run_index=i) for i in indices)]

    def load_potential(self) -> Potential:
        settings = self.settings
        model = _unpickle_model(settings.pickled_model, settings.method, self.shrink_count)
        return localize_model(model, np.c_[list(self.center)]) if self.center else model

    def load_model(self) -> StatisticalModel:
        """For a method that draws data sets, which planning allows only with a likelihood."""
        model = self.load_potential()
        assert isinstance(model, StatisticalModel)
        return model

    def count_replicates(self) -> int:
        """Return this run's part of the study's `replicates`, or 0 if there are none."""
        return len(range(self.run_index, self.settings.replicates or 0, MIN_RUN_COUNT))

    def create_sampler_rng(self, *point: float) -> np.random.Generator:
        settings = self.settings
        return create_rng(settings.seed, settings.model_id, settings.method, self.run_index, *point)

    def create_data_rng(self, n: float) -> np.random.Generator:
        return create_rng(self.settings.seed, _hash_truth(self.load_model()), n, self.run_index)


class TaskCost(NamedTuple):
    byte_count: float
    seconds: float  # accurate to a factor of about five


class Method(Protocol):
    """The module `sltsim.methods.<name>` defines one, as `METHOD`."""

    min_run_count: int
    max_default_run_count: int

    def get_n_limits(self, model: Any) -> tuple[float, float]:
        """Return the largest n by default and on request. Raise if the model is unsupported."""

    def estimate_cost(self, task: Task) -> TaskCost: ...

    def is_precise(
        self, runs: Sequence[TaskResult], points: Sequence[GridPoint], precision: float | None
    ) -> bool:
        """Return whether `runs` suffice for `precision`, or for the method's default."""

    def needs_larger_runs(
        self, runs: Sequence[TaskResult], points: Sequence[GridPoint], precision: float | None
    ) -> bool:
        """Return whether the first `runs` call for more particles in each, not for more runs."""

    def run_task(self, task: Task) -> list[TaskResult]:
        """Return one result for each run."""


@lru_cache(maxsize=4)
def _unpickle_model(pickled_model: bytes, method: str, shrink_count: int) -> Potential:
    model = pickle.loads(pickled_model)
    model.is_data_free = method == "rlct"
    for _ in range(shrink_count):
        model = shrink_box(model)
    return model


@lru_cache(maxsize=4)
def _hash_truth(model: StatisticalModel) -> str:
    """Hash a few observations, which do not depend on the quadrature rule."""
    return hash_rounded_arrays(model.draw_observations(np.random.default_rng(0), 64))

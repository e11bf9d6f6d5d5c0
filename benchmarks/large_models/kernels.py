"""Each family-specific kernel against the gradient kernel: CPU time × variance of t·E[K]."""

import copy

import numpy as np

from benchmarks import measure_cpu_time, print_table
from sltsim.models.interfaces import Potential
from sltsim.results.store import format_arguments
from sltsim.sampling.smc.kernel_selection import uses_gradient_kernel
from sltsim.sampling.smc.tempered_run import run_tempered_smc
from sltsim.theory.families import load_family

CASES = [
    ("product", {"d": 16, "g": 8}),
    ("reduced_rank", {"M": 4, "N": 4, "H": 3, "r": 0}),
    ("reduced_rank", {"M": 5, "N": 3, "H": 3, "r": 1}),
    ("poisson_mixture", {"H": 5, "N": 2}),
]
MAX_T, MIN_AVERAGED_T, RUN_COUNT = 1e16, 1e9, 8


def measure_sampler(model: Potential) -> tuple[str, float]:
    rng, batch_size = np.random.default_rng(0), RUN_COUNT if uses_gradient_kernel(model) else 1
    run_tempered_smc(rng, model, 1, 1, batch_size)  # compilation is not timed
    batches, seconds = measure_cpu_time(
        lambda: [
            run_tempered_smc(rng, model, MAX_T, 1, batch_size)
            for _ in range(RUN_COUNT // batch_size)
        ]
    )
    means = np.concatenate(
        [np.mean([s.t * s.mean_energy for s in run if s.t > MIN_AVERAGED_T], 0) for run in batches]
    )
    se = means.std(ddof=1) / np.sqrt(RUN_COUNT)
    return f"{means.mean():.4f} ± {se:.4f} in {seconds:.1f} s", seconds * se**2


def compare_kernels(name, arguments):
    model = load_family(name).build_model(**arguments)
    general = copy.copy(model)
    general.structure, general.is_data_free = None, True
    (own, own_cost), (gradient, gradient_cost) = map(measure_sampler, (model, general))
    row = {"model": f"{name} {format_arguments(arguments)}", "own": own, "gradient": gradient}
    return row | {"cost ratio": gradient_cost / own_cost}


if __name__ == "__main__":
    print_table("The gradient kernel's relative cost", [compare_kernels(*case) for case in CASES])

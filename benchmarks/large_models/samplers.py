"""One sampler's estimates of t·E[K] at large t, as a line of JSON: `samplers NAME NETWORK RUNS`.

Each sampler runs in a process of its own, so its CPU time includes its imports and compilation.
"""

import json
import os
import sys
import time

import numpy as np

from benchmarks.large_models.networks import build_deep_linear, parse_network

MAX_T, MIN_AVERAGED_T = 1e16, 1e12  # networks of depth 3 reach their limit near 10¹¹


def average_late_states(pairs):
    return np.mean([t * energy for t, energy in pairs if t >= MIN_AVERAGED_T])


def prepare_sltsim(widths, r, effort):
    from sltsim.sampling.smc.tempered_run import run_tempered_smc

    model = build_deep_linear(widths, r)
    return lambda rng: average_late_states(
        (state.t, state.mean_energy[0]) for state in run_tempered_smc(rng, model, MAX_T, effort)
    )


def prepare_first_release(widths, r):
    """Run this with the Python of an environment that has sltsim 0.1.0."""
    from sltsim.posterior.ladder import climb

    model = build_deep_linear(widths, r)
    return lambda rng: average_late_states(
        (state.t, state.mean_energy) for state in climb(model, MAX_T, 1, rng)
    )


def build_jax_energy(widths, r):
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    shapes = list(zip(widths[1:], widths[:-1], strict=True))
    offsets = np.cumsum([rows * columns for rows, columns in shapes])
    true_product = np.eye(widths[-1], r) @ np.eye(r, widths[0])

    def compute_energy(w):
        product = jnp.eye(widths[0])
        for layer, shape in zip(jnp.split(w, offsets[:-1]), shapes, strict=True):
            product = layer.reshape(shape) / np.sqrt(shape[1]) @ product
        return jnp.sum((product - true_product) ** 2) / 2

    return compute_energy, int(offsets[-1])


def prepare_nested_sampling(widths, r, live_count, steps_per_dimension):
    """BlackJAX's nested slice sampler. Its dead points are reweighted to t = 10⁹…10¹¹."""
    import blackjax
    import jax
    from scipy.special import softmax

    compute_energy, dimension = build_jax_energy(widths, r)
    delete_count = live_count // 2
    sampler = blackjax.nss(
        logprior_fn=lambda w: -w @ w / 2,
        loglikelihood_fn=lambda w: -compute_energy(w),
        num_inner_steps=steps_per_dimension * dimension,
        num_delete=delete_count,
    )
    apply_step = jax.jit(sampler.step)

    def estimate_energy(rng):
        state, dead = sampler.init(rng.normal(size=(live_count, dimension))), []
        for key in jax.random.split(jax.random.key(rng.integers(2**31)), 1000):
            state, info = apply_step(key, state)
            dead.append(np.sort(-np.asarray(info.particles.loglikelihood))[::-1])
            has_stalled = len(dead) > 50 and dead[-1][-1] > 0.9 * dead[-50][-1]
            if has_stalled or dead[-1][-1] < 1e-12:
                break
        K = np.concatenate(dead)
        shrinkage = 1 / (live_count - np.arange(len(K)) % delete_count)
        log_volume = np.log(shrinkage) - np.cumsum(shrinkage)
        return np.mean([t * softmax(log_volume - t * K) @ K for t in np.geomspace(1e9, 1e11, 5)])

    return estimate_energy


def prepare_nuts(widths, r, log10_t):
    """NumPyro's NUTS with its default settings, 500 warm-up steps and 1,000 draws."""
    import jax
    from numpyro.infer import MCMC, NUTS

    (compute_energy, dimension), t = build_jax_energy(widths, r), 10.0**log10_t

    @jax.jit
    def run_chain(key, w):
        kernel = NUTS(potential_fn=lambda w: t * compute_energy(w) + w @ w / 2)
        chain = MCMC(kernel, num_warmup=500, num_samples=1000, progress_bar=False)
        chain.run(key, init_params=w)
        return t * jax.vmap(compute_energy)(chain.get_samples()).mean()

    return lambda rng: run_chain(jax.random.key(rng.integers(2**31)), rng.normal(size=dimension))


SAMPLERS = {
    "sltsim": prepare_sltsim,
    "0.1.0": prepare_first_release,
    "nested": prepare_nested_sampling,
    "NUTS": prepare_nuts,
}

if __name__ == "__main__":
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ.update(JAX_PLATFORMS="cpu", PJRT_NPROC="1")
    (name, *settings), network, run_count = sys.argv[1].split(), sys.argv[2], int(sys.argv[3])
    estimate_energy = SAMPLERS[name](*parse_network(network), *map(json.loads, settings))
    estimates, cpu_times = [], []
    for seed in range(run_count):
        estimates.append(float(estimate_energy(np.random.default_rng(seed))))
        cpu_times.append(time.process_time())
    print(json.dumps({"estimates": estimates, "cpu_times": cpu_times}))

"""The baseline: one NumPyro NUTS run per data set, in float64, with 500 + 1,000 steps."""

import os

os.environ.update(JAX_PLATFORMS="cpu", JAX_ENABLE_X64="1")
os.environ.setdefault(  # the threshold lets XLA compile the NUTS loops as single kernels
    "XLA_FLAGS",
    "--xla_cpu_multi_thread_eigen=false "
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000",
)

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS
from scipy.stats import poisson

from benchmarks import measure_cpu_time


class Tanh:
    """y = a·tanh(bx) + N(0, 1), with the truth a = b = 0."""

    def __init__(self):
        x, x_weights = np.polynomial.legendre.leggauss(12)
        y, y_weights = np.polynomial.hermite_e.hermegauss(12)
        self.nodes = np.column_stack([np.repeat(x, 12), np.tile(y, 12)])
        self.weights = np.outer(x_weights / x_weights.sum(), y_weights / y_weights.sum()).ravel()

    def draw_data_sets(self, n, count, rng):
        """Return each data set's points and their counts."""
        points = np.stack([rng.uniform(-1, 1, (count, n)), rng.normal(size=(count, n))], axis=-1)
        return points, np.ones((count, n))

    def sample_prior(self):
        return {"ab": numpyro.sample("ab", dist.Uniform(-1.0, 1.0).expand([2]))}

    def compute_log_ratio(self, w, points):
        mean = w["ab"][0] * jnp.tanh(w["ab"][1] * points[:, 0])
        return mean * (points[:, 1] - mean / 2)


class Poisson:
    """A mixture of H Poissons, with the truth Poisson(3)."""

    def __init__(self, H):
        self.H, self.nodes = H, np.arange(60.0)[:, None]
        self.weights = poisson.pmf(self.nodes[:, 0], 3.0)

    def draw_data_sets(self, n, count, rng):
        counts = rng.multinomial(n, self.weights[::-1], count)[:, ::-1]  # rare values first
        support_size = np.flatnonzero(counts.any(axis=0))[-1] + 1
        return np.tile(self.nodes[:support_size], (count, 1, 1)), counts[:, :support_size].astype(
            float
        )

    def sample_prior(self):
        return {
            "weight": numpyro.sample("weight", dist.Dirichlet(jnp.ones(self.H))),
            "rate": numpyro.sample("rate", dist.Gamma(3.0, 1.0).expand([self.H])),
        }

    def compute_log_ratio(self, w, points):
        rate = w["rate"][:, None]
        terms = w["weight"][:, None] * jnp.exp(points[:, 0] * jnp.log(rate / 3) - (rate - 3))
        return jnp.log(terms.sum(axis=0))


def run_nuts(baseline, points, counts, beta=1.0):
    """Return n(G − S), n(T − Sₙ) and V, and the CPU seconds per data set after compilation."""

    def declare_model(points, counts, beta):
        numpyro.factor(
            "likelihood",
            beta * counts @ baseline.compute_log_ratio(baseline.sample_prior(), points),
        )

    def run_task(task):
        key, points, counts, beta = task
        mcmc = MCMC(NUTS(declare_model), num_warmup=500, num_samples=1000, progress_bar=False)
        mcmc.run(key, points, counts, beta)
        at_data, variance = _summarize_draws(
            lambda w: baseline.compute_log_ratio(w, points), mcmc.get_samples()
        )
        at_nodes, _ = _summarize_draws(
            lambda w: baseline.compute_log_ratio(w, baseline.nodes), mcmc.get_samples()
        )
        return -counts.sum() * baseline.weights @ at_nodes, -counts @ at_data, counts @ variance

    size = len(points)
    tasks = jax.random.split(jax.random.PRNGKey(0), size), points, counts, np.full(size, 1.0) * beta
    compiled = jax.jit(lambda tasks: jax.lax.map(run_task, tasks)).lower(tasks).compile()
    values, seconds = measure_cpu_time(lambda: np.array(compiled(tasks)))
    return values, seconds / size


def _summarize_draws(compute_log_ratio, draws):
    """Return log E_w[p/q] and Var_w[log p] at each point, accumulated draw by draw."""

    def accumulate_draw(sums, w):
        r = compute_log_ratio(w)
        return (sums[0] + jnp.expm1(r), sums[1] + r, sums[2] + r * r), None

    size = len(jax.tree.leaves(draws)[0])
    zero = jnp.zeros_like(compute_log_ratio(jax.tree.map(lambda v: v[0], draws)))
    excess, mean, square = (s / size for s in jax.lax.scan(accumulate_draw, (zero,) * 3, draws)[0])
    return jnp.log1p(excess), (square - mean * mean) * size / (size - 1)

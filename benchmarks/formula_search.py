"""How often the formula search succeeds, errs, or accepts shuffled values.

Run `python -m benchmarks.formula_search`. The intervals are simulated, so no sampler runs.
"""

from collections import Counter

import numpy as np

from tests.analysis.formula_sweeps import SWEEPS, evaluate_at_points, find_from_noisy_values

TRIAL_COUNT = 25
SHUFFLE_COUNT = 100


def classify_result(points, values, rng):
    if not (rows := find_from_noisy_values(points, values, rng)):
        return "none"
    return "exact" if np.allclose(evaluate_at_points(rows[0].formula, points), values) else "wrong"


def draw_shuffle(values, rng):
    while np.array_equal(shuffled := rng.permutation(values), values):
        pass
    return shuffled


def main():
    rng = np.random.default_rng(0)
    for name, (formula, points) in SWEEPS.items():
        values = evaluate_at_points(formula, points)
        results = Counter(classify_result(points, values, rng) for _ in range(TRIAL_COUNT))
        shuffles = Counter(
            classify_result(points, draw_shuffle(values, rng), rng)
            for _ in range(SHUFFLE_COUNT if np.ptp(values) else 0)
        )
        print(
            f"{name}, {len(points)} points: {dict(results)}; shuffled: {dict(shuffles)}", flush=True
        )


if __name__ == "__main__":
    main()

"""λ and m of large networks by `method: rlct` with default settings, and their coverage."""

import argparse
import resource

import numpy as np

import sltsim
from benchmarks import measure_cpu_time, print_table
from benchmarks.large_models import networks

DEFAULT_NETWORKS = ["3-3-3-3:0", "4-4-4-4:1", "6-5-4-5-6:2", "8-8-8-8:2", "tanh"]


def measure_network(name, seed):
    if name == "tanh":  # Aoyagi and Watanabe (2005)
        model, (rlct, m) = networks.build_tanh_network(8), (7 / 5, 1)
    else:
        model = networks.build_deep_linear(*networks.parse_network(name))
        rlct, m = networks.compute_deep_linear_invariants(*networks.parse_network(name))
    tree, seconds = measure_cpu_time(sltsim.simulate, model, method="rlct", seed=seed)
    table = sltsim.verify(tree, {"lambda": float(rlct), "m": m}).set_index("quantity")
    row = {"network": name, "d": model.prior.dimension, "runs": int(tree["ladder_count"])}
    row |= {"effort": float(tree["effort_used"]), "CPU s": seconds}
    for quantity, fit in table.iterrows():
        interval = f"{fit['estimate']:.3f} ± {fit['se']:.3f} [{fit['low']:.3f}, {fit['high']:.3f}]"
        row |= {quantity: fit["theory"], f"{quantity} measured": interval}
        row[f"{quantity} verdict"] = fit["verdict"]
    row["covers"] = table.loc["lambda", "low"] <= rlct <= table.loc["lambda", "high"]
    return row | {"peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "networks", nargs="*", default=DEFAULT_NETWORKS, help="widths:rank, or tanh"
    )
    parser.add_argument("--seed-count", type=int, default=1)
    options = parser.parse_args()
    for name in options.networks:
        rows = [measure_network(name, seed) for seed in range(options.seed_count)]
        print_table(f"Coverage of λ: {np.mean([row['covers'] for row in rows]):.1%}", rows)

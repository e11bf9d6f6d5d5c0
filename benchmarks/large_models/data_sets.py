"""The verdicts from data sets where λ is too large for reweighting, with default settings."""

import sltsim
from benchmarks import measure_cpu_time, print_table

CASES = [("product", {"d": 32, "g": 16}), ("reduced_rank", {"M": 6, "N": 6, "H": 4, "r": 3})]
COLUMNS = ["quantity", "source", "theory", "estimate", "se", "low", "high", "verdict"]

if __name__ == "__main__":
    for name, arguments in CASES:
        tree, seconds = measure_cpu_time(sltsim.simulate, name, arguments=arguments)
        title = f"{name} {arguments}: {int(tree['ladder_count'])} runs, {seconds:.0f} CPU s"
        print_table(title, sltsim.verify(tree)[COLUMNS].to_dict("records"))

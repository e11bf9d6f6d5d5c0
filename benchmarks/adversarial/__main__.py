"""Count wrong verdicts on user-defined models whose λ is known exactly, under default settings.

Each tree is cached in results/adversarial, and reused until the model or the simulation changes.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

from benchmarks import measure_cpu_time, print_table
from benchmarks.adversarial import development, held_out
from benchmarks.adversarial.scoring import score_case, summarize_scores

CASE_SETS = {"development": development.CASES, "held-out": held_out.CASES}
CACHE_DIRECTORY = Path("results/adversarial")


def run_benchmark(names: list[str], method: str) -> None:
    summaries = []
    for set_name, cases in CASE_SETS.items():
        rows = []
        for case in cases.values():
            if not names or {case.name, set_name} & set(names):
                score, seconds = measure_cpu_time(score_case, case, method, CACHE_DIRECTORY)
                print(f"{case.name}: {score['verdict']}, {seconds:.0f} s", file=sys.stderr)
                rows.append(score)
        if not rows:
            continue
        scores = pd.DataFrame(rows)
        print_table(f"The {set_name} set", scores.drop(columns="note"))
        for row in scores[scores["verdict"] != "confirmed"].itertuples():
            print(f"{row.model}: {row.note}")
        summaries.append({"set": set_name} | summarize_scores(scores))
    print_table("Targets: 0 rejected, 0 false fractions, 85% confirmed by ladder", summaries)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    choices = [name for set_name, cases in CASE_SETS.items() for name in (set_name, *cases)]
    parser.add_argument(
        "names", nargs="*", choices=choices, metavar="NAME", help="a set or a model; all by default"
    )
    parser.add_argument("--method", choices=["ladder", "rlct"], default="ladder")
    arguments = parser.parse_args()
    run_benchmark(arguments.names, arguments.method)

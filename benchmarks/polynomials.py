"""`estimate_rlct` on polynomials with known λ and m.

python -m benchmarks.polynomials published    # wall time of the command, start-up included
python -m benchmarks.polynomials random [FIRST_SEED COUNT]    # CPU time of the function
"""

import json
import statistics
import subprocess
import sys
import time
from collections import Counter

import sltsim
from tests.polynomial_cases import PUBLISHED_CASES, PolynomialCase, draw_case


def estimate_case(case: PolynomialCase, *, uses_command: bool) -> dict:
    if uses_command and not case.prior:
        command = [sys.executable, "-m", "sltsim", "rlct", case.text, "--json"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    result = sltsim.estimate_rlct(case.text, prior=case.prior)
    return vars(result) | {"fraction": result.fraction and str(result.fraction)}


def main(kind: str = "published", first_seed: str = "0", count: str = "100") -> None:
    seeds = range(int(first_seed), int(first_seed) + int(count))
    cases = PUBLISHED_CASES if kind == "published" else list(map(draw_case, seeds))
    read_clock = time.perf_counter if kind == "published" else time.process_time
    counts, seconds = Counter[str](), []
    for case in cases:
        start = read_clock()
        result = estimate_case(case, uses_command=kind == "published")
        seconds.append(read_clock() - start)
        pairs = (result["fraction"], str(case.rlct)), (result["multiplicity"], case.multiplicity)
        outcome = "exact" if all(actual for actual, _ in pairs) else "undetermined"
        outcome = "WRONG" if any(a not in (None, b) for a, b in pairs) else outcome
        low, high = result["low"] or float("nan"), result["high"] or float("nan")
        counts.update([outcome, "covered" if low <= case.rlct <= high else "not covered"])
        print(
            f"{outcome:12} {seconds[-1]:5.1f} s  ({case.rlct}, {case.multiplicity}) "
            f"[{low:.4f}, {high:.4f}]  {case.text[:70]}  {result['note']}",
            flush=True,
        )
    print(f"{dict(counts)} of {len(cases)}; median {statistics.median(seconds):.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])

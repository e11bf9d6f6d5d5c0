"""Measure the coverage of 95% intervals and count incorrect verdicts, against exact values.

Each seed's cube is cached in results/, and reused after a change of --seeds or of the fit.
"""

import argparse
import pickle
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import pandas as pd

import sltsim
from benchmarks import print_table
from sltsim.analysis.estimation.invariants import estimate_invariants
from sltsim.analysis.estimation.model_results import split_by_model
from sltsim.analysis.verdicts.decision import decide_verdict, select_thresholds
from sltsim.analysis.verdicts.hypotheses import Hypotheses
from sltsim.numerics.fitting.uncertainty import compute_critical_value
from sltsim.reporting.figures import style
from sltsim.studies.cache.keys import hash_task_code
from tests import oracle

MODELS = {
    "product, m = 1": ("product", {"d": 1}),
    "product, m = 2": ("product", {"d": 2}),
    "product, m = 4": ("product", {"d": 4}),
    "Poisson, H = 2": ("poisson_mixture", {"H": 2}),
}
ASYMPTOTIC_N = 1e16  # above this, Poisson's exact values equal their limits to 10⁻³ se


def compute_exact_values(results, n):
    if results.tree.attrs["model"] == "product":
        return {
            name: oracle.compute_product_values(results.arguments["d"], 1, n, 1)[name]
            for name in oracle.NAMES
        }
    names = ("excess_G", "excess_T", "E_betaV") if n >= ASYMPTOTIC_N else ()
    return {name: Hypotheses(results).compute_limit(name, 1) for name in names}


def load_or_simulate(label, seed):
    model, arguments = MODELS[label]
    path = Path(f"results/calibration/{hash_task_code()} {label} {seed}.pickle")
    if not path.exists():
        tree = sltsim.simulate(model, arguments=arguments, seed=seed)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".new").write_bytes(pickle.dumps(tree))
        path.with_suffix(".new").rename(path)
    return pickle.loads(path.read_bytes())


def run_trial(label, seed):
    tree = load_or_simulate(label, seed)
    (results,) = split_by_model(tree)
    critical_value, rows = compute_critical_value(int(tree["ladder_count"])), []
    for i, n in enumerate(results.n):
        for name, exact in compute_exact_values(results, n).items():
            value, se = (results.cube[key].values[0, i] for key in (name, f"{name}_se"))
            rows.append({"quantity": "cube", "coverage": abs(value - exact) <= critical_value * se})
    hypotheses = Hypotheses(results)
    for estimate in filter(hypotheses.is_applicable, estimate_invariants(results, hypotheses.rlct)):
        if estimate.quantity not in ("lambda", "nu", "m"):
            continue
        expected, fit = hypotheses.get_expected_value(estimate), estimate.fit
        tolerance = select_thresholds(estimate, expected).tolerance
        verdict, *shifted_verdicts = (
            decide_verdict(estimate, expected + shift * tolerance) for shift in (0, -2, 2)
        )
        rows.append(
            {
                "quantity": estimate.quantity,
                "source": estimate.source,
                "coverage": fit is not None and fit.low <= expected <= fit.high,
                "verdict": verdict,
                "false_confirmation": "confirmed" in shifted_verdicts,
            }
        )
    return pd.DataFrame(rows).assign(model=label, seed=seed)


def summarize_coverage(rows):
    """Rows of one seed are correlated, so the standard error is taken over seeds."""
    for (model, quantity), group in rows.groupby(["model", "quantity"], sort=False):
        by_seed = group.groupby("seed")["coverage"].mean()
        row = {"model": model, "quantity": quantity, "seeds": len(by_seed)}
        row |= {"coverage": by_seed.mean(), "se": by_seed.sem()}
        if quantity != "cube":
            row["worst source"] = group.groupby("source")["coverage"].mean().min()
            row["confirmed"] = (group["verdict"] == "confirmed").mean()
            row["rejected"], row["false_confirmation"] = (
                (group["verdict"] == "rejected").sum(),
                group["false_confirmation"].sum(),
            )
        yield row


def plot_coverage(summary, path):
    kinds = {"cube": "grid points", "lambda": "fitted λ", "nu": "fitted ν", "m": "fitted m"}
    with style.use_style():
        figure, ((axes,),) = style.create_figure(1, 1, (5.6, 2.6))
        axes.axhspan(92, 98, color="0.93")
        axes.axhline(95, color="0.2", **style.THEORY_LINE)
        for i, kind in enumerate(kinds):
            rows = summary[summary["quantity"] == kind].set_index("model").reindex(MODELS)
            x = np.arange(len(MODELS)) + 0.12 * (i - 1.5)
            axes.errorbar(
                x,
                100 * rows["coverage"],
                200 * rows["se"],
                linestyle="",
                **style.get_series_style(i),
            )
        axes.set_xticks(range(len(MODELS)), MODELS)
        axes.set_ylabel("95% intervals that cover, %")
        style.add_legend(figure, list(kinds.values()))
        style.save_figure(figure, path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seeds", type=int, default=200, help="seed count for product; Poisson uses half"
    )
    seeds = parser.parse_args().seeds
    trials = [
        (label, s) for label in MODELS for s in range(seeds if "product" in label else seeds // 2)
    ]
    with Pool() as pool:
        summary = pd.DataFrame(
            summarize_coverage(pd.concat(pool.starmap(run_trial, trials, chunksize=1)))
        )
    print_table("Coverage", summary)
    plot_coverage(summary, Path("results/calibration"))

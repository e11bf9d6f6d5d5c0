"""Rerun finished studies at other values of `effort`, and report shifts and verdict counts."""

import argparse
import os
from pathlib import Path

import numpy as np

import sltsim
from benchmarks import print_table
from sltsim.analysis.estimation.model_results import read_study
from sltsim.execution.cluster.factory import open_executor
from sltsim.studies.config.schema import ClusterConfig


def compare_effort(baseline, effort, beta, client):
    keys = read_study(baseline)
    keys |= {"effort": effort, "seed": keys["seed"] + 1} | ({"beta": beta} if beta else {})
    tree = sltsim.simulate(client=client, **keys)
    new, old = tree.to_dataset(), baseline.to_dataset().sel(beta=tree["beta"].values).load()
    z = [
        (new[name] - old[name]) / np.hypot(new[f"{name}_se"], old[f"{name}_se"])
        for name in ("excess_G", "excess_T", "E_betaV")
    ]
    row = {"effort": effort, "shift in λ̂": float((new["lambda_n"] - old["lambda_n"]).mean())}
    row |= {"rms z": np.sqrt(np.nanmean(np.square(z))), "largest |z|": np.nanmax(np.abs(z))}
    verdicts = sltsim.verify(tree)["verdict"].value_counts()
    return row | {name: verdicts.get(name, 0) for name in ("confirmed", "inconclusive", "rejected")}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("studies", nargs="*", help="by default, all that have verdicts")
    parser.add_argument("--efforts", nargs="+", type=float, default=[4])
    parser.add_argument("--beta", type=float, help="rerun only this β of the studies, to save time")
    arguments = parser.parse_args()
    cubes = sltsim.load(arguments.results)
    names = arguments.studies or [name for name in cubes if read_study(cubes[name])["verdicts"]]
    with open_executor(ClusterConfig(), os.cpu_count(), arguments.results) as executor:
        for name in names:
            rows = [
                compare_effort(cubes[name], effort, arguments.beta, executor.client)
                for effort in arguments.efforts
            ]
            print_table(name, rows)

"""Variational Bayes and WAIC-VB."""

import numpy as np
import pytest

import sltsim
from sltsim.analysis.estimation.model_results import split_by_model
from sltsim.analysis.tables import build_tables
from sltsim.methods.variational import mean_field
from sltsim.models.data_sets import ObservedData
from tests.simulations import build_model


def test_restart_with_the_highest_bound_is_returned(monkeypatch):
    model, bounds = build_model("gaussian_mixture"), []
    data = ObservedData.draw_batch(model, 100, 1, np.random.default_rng(0))
    starts = mean_field._initialize_statistics(np.random.default_rng(1), model, data, 1, 12)
    for indices in [*([i] for i in range(12)), list(range(12))]:
        monkeypatch.setattr(
            mean_field, "_initialize_statistics", lambda *_, i=indices: starts.take(i)
        )
        _, (bound,) = mean_field.fit_mean_field(
            None, model, data, 1, restart_count=len(indices), max_iteration_count=3
        )
        bounds.append(bound)
    assert bounds[-1] == pytest.approx(max(bounds[:-1]))
    assert np.ptp(bounds[:-1]) > 1


@pytest.mark.parametrize("model", ["two_gaussians", "poisson_mixture"])
def test_waic_vb_matches_exact_waic_and_the_bound_is_below_the_evidence(model):
    tree = sltsim.simulate(model, n=50, method=["direct", "variational"], replicates=32)
    assert build_tables(split_by_model(tree))["methods"]["z"].abs().max() < 4
    values = tree["replicate_values"].to_dataset().squeeze()
    assert abs(values["excess_WAIC"].diff("method").mean()) < 0.05
    assert (values["bound"].isel(method=1) < -values["excess_F"].isel(method=0)).all()

"""The suite's own assertions must detect each of these injected faults."""

import dataclasses

import pytest

import sltsim
from sltsim.estimators.reweighting import ImportanceSampler
from sltsim.methods.task import Task
from sltsim.sampling.kernels.mixture_components import ComponentPair
from sltsim.sampling.kernels.product_blocks import ProductIndependence
from sltsim.sampling.kernels.scale_shift import ScaleShift
from tests.assertions import assert_matches_oracle, assert_runs_differ
from tests.sampling.test_kernels import assert_invariant


def assert_product_matches_oracle():
    assert_matches_oracle(sltsim.simulate("product", n=1e4, beta=2), 2, 1)


def patch_result(monkeypatch, owner, method_name, transform):
    """Make a method return `transform(self, result)`."""
    original = getattr(owner, method_name)
    monkeypatch.setattr(
        owner, method_name, lambda self, *arguments: transform(self, original(self, *arguments))
    )


def test_assertion_passes_without_a_fault():
    assert_product_matches_oracle()


@pytest.mark.parametrize(
    ("kernel_class", "case_name"),
    [
        (ScaleShift, "scale_shift"),
        (ComponentPair, "mixture_1"),
        (ProductIndependence, "product_independence"),
    ],
)
def test_missing_hastings_ratio_is_detected(monkeypatch, kernel_class, case_name):
    def remove_ratio(_, proposal):
        return proposal._replace(log_hastings_ratio=0 * proposal.log_hastings_ratio)

    patch_result(monkeypatch, kernel_class, "draw_proposal", remove_ratio)
    with pytest.raises(AssertionError):
        assert_invariant(case_name)


def test_missing_beta_in_the_weights_is_detected(monkeypatch):
    original = ImportanceSampler._estimate_means

    def estimate_without_beta(self, rows, evaluate_means, delta):
        beta, self.beta = self.beta, 1.0

        def evaluate_with_beta(*arguments):
            self.beta = beta
            return evaluate_means(*arguments)

        return original(self, rows, evaluate_with_beta, delta)

    monkeypatch.setattr(ImportanceSampler, "_estimate_means", estimate_without_beta)
    with pytest.raises(AssertionError):
        assert_product_matches_oracle()


def test_missing_proposal_density_is_detected(monkeypatch):
    patch_result(
        monkeypatch, ImportanceSampler, "__init__", lambda self, _: self.log_prior_weights.fill(0)
    )
    with pytest.raises(AssertionError):
        assert_product_matches_oracle()


def test_seed_shared_by_two_runs_is_detected(monkeypatch):
    original = Task.create_sampler_rng

    def create_shared_rng(task, *point):
        return original(dataclasses.replace(task, run_index=max(task.run_index, 4)), *point)

    monkeypatch.setattr(Task, "create_sampler_rng", create_shared_rng)
    with pytest.raises(AssertionError):
        assert_runs_differ(sltsim.simulate("tanh", n=100))

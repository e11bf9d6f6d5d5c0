"""The inputs of the diagnostic `mixed`."""

from types import SimpleNamespace

import numpy as np

from sltsim.sampling.energies import ExpectedEnergy
from sltsim.sampling.smc.mutation import CoordinateMutator, MutationConfig
from sltsim.sampling.smc.tempering import initialize_from_prior, temper_particles
from tests.simulations import build_model, simulate_grid_point


def test_direct_uses_the_real_particle_count():
    keys = {"method": "direct", "n": 100, "replicates": 4}
    cube = simulate_grid_point("product", effort=1 / 16, **keys)  # 48 particles
    assert cube["memory"] < 0.8  # at which 768 particles would pass
    assert cube["particle_ess"] <= 48
    assert not cube["mixed"]
    assert simulate_grid_point("product", **keys)["mixed"]


def test_state_keeps_the_largest_autocorrelation_of_its_steps():
    rng, energy_function = np.random.default_rng(0), ExpectedEnergy(build_model("product"), 2)
    mutator = CoordinateMutator(rng, energy_function, MutationConfig())
    autocorrelations = [[0.9, 0.2], [0.3, 0.6]]

    def mutate_particles(*arguments, **options):
        particles, info = mutator.mutate_particles(*arguments, **options)
        autocorrelation = autocorrelations.pop(0) if autocorrelations else [0.1, 0.1]
        return particles, info._replace(autocorrelation=np.array(autocorrelation))

    state = initialize_from_prior(rng, energy_function, 190)
    mock_mutator = SimpleNamespace(mutate_particles=mutate_particles)
    state = temper_particles(rng, state, 1e8, 0.5, mock_mutator)
    assert state.autocorrelation.tolist() == [0.9, 0.6]
    np.testing.assert_allclose(state.ess, [10, 47.5])

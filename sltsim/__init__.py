"""Measure λ, ν and m of singular learning theory by simulation, and test conjectures about them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sltsim.version import __version__ as __version__

if TYPE_CHECKING:
    from sltsim.analysis.formulas.table import find_formula
    from sltsim.analysis.summary import summarize_results
    from sltsim.analysis.verdicts.table import verify
    from sltsim.api.rlct import estimate_rlct
    from sltsim.errors import SltsimError
    from sltsim.execution.simulate import simulate
    from sltsim.models.definitions.classification import Classification
    from sltsim.models.definitions.density import Density
    from sltsim.models.definitions.gaussian import Gaussian
    from sltsim.models.definitions.loss import Loss
    from sltsim.models.definitions.regression import Regression
    from sltsim.reporting.figures.results import plot_results
    from sltsim.results.store import load
    from sltsim.selection.density import fit_density
    from sltsim.selection.fits import fit_components
    from sltsim.selection.pointwise import criteria
    from sltsim.selection.select import select
    from sltsim.theory.sbic import sbic

__all__ = [
    "Classification",
    "Density",
    "Gaussian",
    "Loss",
    "Regression",
    "SltsimError",
    "criteria",
    "estimate_rlct",
    "find_formula",
    "fit_components",
    "fit_density",
    "load",
    "plot_results",
    "sbic",
    "select",
    "simulate",
    "summarize_results",
    "verify",
]

# Imported on first use, so that the command line and the workers start quickly.
_MODULE_NAMES = {
    "Classification": "models.definitions.classification",
    "Density": "models.definitions.density",
    "Gaussian": "models.definitions.gaussian",
    "Loss": "models.definitions.loss",
    "Regression": "models.definitions.regression",
    "SltsimError": "errors",
    "criteria": "selection.pointwise",
    "estimate_rlct": "api.rlct",
    "find_formula": "analysis.formulas.table",
    "fit_components": "selection.fits",
    "fit_density": "selection.density",
    "load": "results.store",
    "plot_results": "reporting.figures.results",
    "sbic": "theory.sbic",
    "select": "selection.select",
    "simulate": "execution.simulate",
    "summarize_results": "analysis.summary",
    "verify": "analysis.verdicts.table",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_NAMES:
        raise AttributeError(f"module 'sltsim' has no attribute {name!r}")
    return getattr(import_module(f"sltsim.{_MODULE_NAMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

"""The declared dependencies and the manual match the source."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from sltsim.results.variables import DIAGNOSTICS, ESTIMATES
from sltsim.studies.config.schema import Study
from tests.paths import ROOT


def list_imported_packages(directory):
    for path in directory.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def parse_distribution_name(requirement):
    return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def test_every_imported_package_is_declared():
    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    project, development = pyproject["project"], pyproject["dependency-groups"]["dev"]
    extra_requirements = {
        "sltsim": [],
        "config": [],
        "tests": development,
        ".ci": development,
        "benchmarks": project["optional-dependencies"]["benchmarks"],
    }
    # The benchmarks' dependencies may not be installed.
    distributions = {"sklearn": ["scikit-learn"]} | packages_distributions()
    for directory_name, requirements in extra_requirements.items():
        declared = set(map(parse_distribution_name, project["dependencies"] + requirements))
        imported = set(list_imported_packages(ROOT / directory_name))
        undeclared = [
            name
            for name in imported - sys.stdlib_module_names - set(extra_requirements)
            if declared.isdisjoint(map(parse_distribution_name, distributions.get(name, [name])))
        ]
        assert not undeclared, directory_name


@pytest.mark.parametrize(
    ("page", "names"), [("studies", Study.model_fields), ("results", ESTIMATES | DIAGNOSTICS)]
)
def test_manual_lists_every_key_and_variable(page, names):
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    assert [name for name in names if f"`{name}`" not in text] == []

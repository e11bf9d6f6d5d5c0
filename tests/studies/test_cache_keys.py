"""A cache key depends on the code that its method and model import, and on no other."""

import pytest

from sltsim.studies.cache import keys
from sltsim.studies.config.schema import Study
from sltsim.studies.planning import plan_study
from tests.paths import ROOT, append_text, copy_package

STUDIES = {
    "tanh": Study(model="tanh", n=100),
    "poisson": Study(model="poisson_mixture", n=100),
    "variational": Study(model="poisson_mixture", n=100, method="variational"),
}


def compute_keys():
    keys.hash_imported_code.cache_clear()
    return {
        name: plan_study(name, study, study.model, ROOT).task_groups[0].key
        for name, study in STUDIES.items()
    }


@pytest.fixture(scope="module")
def package_copy(tmp_path_factory):
    return copy_package(tmp_path_factory.mktemp("site"))


@pytest.fixture
def find_changed_keys(package_copy, monkeypatch):
    """A function that edits a file in a copy of the package, and returns the affected studies."""
    monkeypatch.setattr(keys, "PACKAGE_DIRECTORY", package_copy)

    def edit_and_compare(relative_path, edit_file):
        previous_keys = compute_keys()
        edit_file(package_copy / relative_path)
        keys.parse_module.cache_clear()
        return {name for name, key in compute_keys().items() if key != previous_keys[name]}

    yield edit_and_compare
    keys.hash_imported_code.cache_clear()


def append_statement(path):
    append_text(path, "EDITED = True\n")


@pytest.mark.parametrize(
    ("relative_path", "expected"),
    [
        ("numerics/stable.py", {"tanh", "poisson", "variational"}),
        ("sampling/smc/posterior_run.py", {"tanh", "poisson"}),
        ("methods/variational/mean_field.py", {"variational"}),
        ("models/builtin/thesis_examples.py", {"tanh"}),
        ("models/mixtures/poisson.py", {"poisson", "variational"}),
        ("theory/families/tanh.py", set()),
        ("theory/closed_forms.py", set()),
    ],
)
def test_key_follows_the_imports_of_method_and_model(find_changed_keys, relative_path, expected):
    assert find_changed_keys(relative_path, append_statement) == expected


def test_key_follows_an_import_inside_a_function(find_changed_keys, package_copy):
    (package_copy / "numerics/added.py").touch()
    function_source = "def load_module():\n    from sltsim.numerics import added\n"
    path = "methods/variational/mean_field.py"
    assert find_changed_keys(path, lambda path: append_text(path, function_source))
    assert find_changed_keys("numerics/added.py", append_statement) == {"variational"}


def test_key_ignores_docstrings_and_comments(find_changed_keys):
    def edit_documentation(path):
        source = path.read_text("utf-8")
        assert '"""Return' in source
        path.write_text("# A comment.\n" + source.replace('"""Return', '"""Compute'), "utf-8")

    assert find_changed_keys("numerics/stable.py", edit_documentation) == set()

"""From study files to plans. The parser's own tests are in test_config.py."""

import pytest

import sltsim
from sltsim.studies.config.yaml_file import read_yaml
from sltsim.studies.planning import plan_study_file
from tests.paths import ROOT

BUNDLED_STUDIES = [
    path for path in sorted(ROOT.glob("config/**/*.yaml")) if "model" in read_yaml(path)
]


def plan_text(directory, text):
    (directory / "study.yaml").write_text(text, "utf-8")
    return plan_study_file(directory / "study.yaml")


def test_notation_does_not_change_the_plan(tmp_path):
    expected = plan_text(tmp_path, "model: product\nsweep: {d: [3]}\nn: [1000000]").fingerprint
    assert plan_text(tmp_path, "n: 10^6\nmodel: product\nsweep: {d: 3}").fingerprint == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: tahn", "model: 'tahn' .* did you mean tanh"),
        ("model: tanh\nn: 1e31", r"n: 1e\+31 .* use n ≤ 1e\+30"),
        ("model: product\nsweep: {d: 1, g: [2, 3]}", "sweep: no combination defines a model"),
        ("model: product\nsweep: {D: 2}", "sweep: product has no argument D; did you mean d"),
        ("model: product\narguments: {d: 2.5}", "d: .*2.5"),
        ("model: tanh\nmethod: variational", "method: .*mixture"),
        ("model: tanh\nconjecture: {lambda: H/2}", "conjecture.lambda: .*'H'"),
        ("model: missing.py:f", "missing.py"),
        pytest.param(
            f"model: product\nsweep: {{d: {[*range(1, 100)]}, g: {[*range(1, 100)]}}}",
            "156,816 cells",
            id="large sweep",
        ),
        ("model: poisson_mixture\narguments: {N: 10}", "59,049 .* limit"),
        ("model: poisson_mixture\narguments: {N: 5}\neffort: 50", "GB of memory and the limit"),
    ],
)
def test_invalid_study_gets_one_line_with_its_file_key_and_fix(tmp_path, text, message):
    with pytest.raises(sltsim.SltsimError, match=rf"study\.yaml: .*{message}") as caught:
        plan_text(tmp_path, text)
    assert "\n" not in str(caught.value)


def test_oversized_mixture_is_refused_before_its_quadrature_is_built(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "sltsim.models.builtin.poisson_mixture.build_gauss_rule",
        lambda *_: pytest.fail("a quadrature rule was built"),
    )
    with pytest.raises(sltsim.SltsimError, match=r"1,000 .* 800"):
        plan_text(tmp_path, "model: poisson_mixture\narguments: {H: 500, r: 500}")


@pytest.mark.parametrize("path", BUNDLED_STUDIES, ids=lambda path: path.stem)
def test_bundled_study_has_tasks(path):
    assert plan_study_file(path).task_groups

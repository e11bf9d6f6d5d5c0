"""The parser of study and config files."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sltsim.errors import InputError
from sltsim.studies.config import bundled
from sltsim.studies.config.loading import read_config
from sltsim.studies.config.schema import Config, Study
from sltsim.studies.config.validation import add_error_context, validate_mapping
from sltsim.studies.config.yaml_file import read_yaml


@pytest.fixture(scope="module")
def parse_study(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "study.yaml"

    def parse_text(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        with add_error_context(path):
            return validate_mapping(Study, read_yaml(path))

    return parse_text


def assert_rejected(parse_study, text, message):
    with pytest.raises(InputError, match=rf"study\.yaml: .*{message}") as caught:
        parse_study(text)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("n: [2,500, 10,500]", "n: '2,500'"),
        ("n: [2,500,10,500]", "n: '2,500,10,500'"),
        ("n: [2,500]", "n: '2,500'"),
        ("n: [100, 1,000,000]", "n: '1,000,000'"),
        ("beta: [1,5, 2]", "beta: '1,5'"),
        ("sweep: {scale: [5,1,000]}", "sweep.scale: '5,1,000'"),
        ("sweep:\n  scale:\n  - 2,500", "sweep.scale: '2,500'"),
        ("arguments: {means: [[0,5, 1,5]]}", "arguments.means: '0,5'"),
        ("arguments: {scale: 0,5}", "arguments: '0,5'"),
    ],
)
def test_ambiguous_comma_is_rejected(parse_study, line, message):
    assert_rejected(parse_study, f"model: product\n{line}", rf"line \d: {message} is ambiguous")


@pytest.mark.parametrize(
    "text",
    ["[1,2,3]", "[0.5,1,2]", "[1,5]", "[10,100,1000]", "[2, 500]", "[[0,1], [2,3]]", '"2,500 m"'],
)
def test_unambiguous_comma_is_accepted(parse_study, text):
    assert parse_study(f"model: f\narguments: {{a: {text}}}").arguments == {"a": json.loads(text)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10^2", 100),
        ("10**2", 100),
        ("2*10^3", 2000),
        ("-2^-1", -0.5),
        ("4^(1/2)", 2),
        ("1/2^2", 0.25),
        ("6-5-4", "6-5-4"),
    ],
)
def test_power_in_an_argument_is_a_number(parse_study, text, expected):
    study = parse_study(f"model: f\nsweep: {{a: [{text}]}}\narguments: {{b: {text}}}")
    assert study.sweep == {"a": [expected]}
    assert study.arguments == {"b": expected}


def create_alias_chain(length, width):
    lines = [f"  a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * width)}]" for i in range(length)]
    return "\n".join(["arguments:", "  a0: &a0 [1]", *lines])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (create_alias_chain(9, 9), "aliases expand to more than the limit of 1,000,000"),
        (create_alias_chain(40, 1), "nested beyond the limit of 32"),
        ("arguments: {a: &a [*a]}", "line 2: arguments.a: an alias refers to a value that"),
        ("arguments: &a {<<: *a}", "an alias refers to a value that"),
        ("n: " + "[" * 600 + "]" * 600, "line 2: .*nested beyond the limit of 32"),
    ],
    ids=["wide aliases", "deep aliases", "recursive list", "recursive merge", "brackets"],
)
def test_unbounded_nesting_is_rejected(parse_study, text, message):
    assert_rejected(parse_study, f"model: f\n{text}", message)


def test_alias_within_the_limits_is_expanded(parse_study):
    study = parse_study("model: f\nsweep: {a: &values [1, 2], b: *values}")
    assert study.sweep == {"a": [1, 2], "b": [1, 2]}


@pytest.mark.parametrize("n", ["1e6", "1000000", "1_000_000", "1.0e+6", "[1e6]", "'1E6'", "10^6"])
def test_number_notations_are_equivalent(parse_study, n):
    assert parse_study(f"model: tanh\nn: {n}").model_dump_json() == (
        Study(model="tanh", n=[1_000_000]).model_dump_json()
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_encodings_are_equivalent(parse_study, encoding):
    text = "# λ\nmodel: product\nsweep: {d: 3}\n"
    assert parse_study(text.replace("\n", "\r\n"), encoding) == parse_study(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: tanh\nbetta: 1", "betta: unknown key; did you mean beta"),
        ("model: tanh\nn[0]: 1", "unknown key"),
        ("beta: 1", "model: this key is required"),
        ("model: tanh\nn: 1", "n: .* greater than or equal to 2"),
        ("model: tanh\nn: 1,000", "n: '1,000' is ambiguous"),
        ("model: tanh\nbeta: [1, 0]", "beta: .* greater than 0"),
        ("model: tanh\nbeta: 1\nbeta: 2", "line 3: .*duplicate"),
        ("model: tanh\nn: [1e2", "invalid YAML"),
        ("model: tanh\nn: {{size}}", "n: a key is a list or a mapping"),
        ("", "expected lines of 'key: value'"),
        ("model: tanh\nprecision: 0.1\nreplicates: 9", "give only one"),
    ],
)
def test_error_names_the_file_key_and_fix(parse_study, text, message):
    assert_rejected(parse_study, text, message)


def test_empty_nested_key_takes_its_default():
    config = validate_mapping(Config, {"cluster": {"kind": "slurm", "options": None}})
    assert config.cluster.options == {}


def test_batch_jobs_without_a_kind_do_not_run_locally():
    with pytest.raises(InputError, match="cluster: jobs: requires a batch system"):
        validate_mapping(Config, {"cluster": {"jobs": 4}})


def test_bundled_files_are_valid():
    paths = sorted(bundled.ROOT.glob("config/**/*.yaml"))
    assert paths
    for path in paths:
        if "model" in (mapping := read_yaml(path)):
            assert validate_mapping(Study, mapping).model
        else:
            assert all(Path(study).is_file() for study in read_config(path).studies)


@given(st.lists(st.integers(2, 10**9), min_size=1, max_size=5), st.sampled_from(["d", "_", ".9e"]))
def test_sample_sizes_round_trip(parse_study, sizes, notation):
    text = ", ".join(format(size, notation) for size in sizes)
    assert parse_study(f"model: f\nn: [{text}]").n == sorted(set(sizes))


@given(st.lists(st.integers(1000, 10**9), min_size=1, max_size=4))
def test_thousands_separators_are_never_read_as_list_separators(parse_study, sizes):
    text = ", ".join(f"{size:,}" for size in sizes)
    assert_rejected(parse_study, f"model: f\nsweep: {{a: [{text}]}}", "is ambiguous")


@given(
    st.sampled_from(list(Study.model_fields)),
    st.lists(st.sampled_from([*"[]{},-^/12a\n", ": ", "&x ", "*x", "1e999", ".nan"]), max_size=8),
)
def test_any_value_gives_a_study_or_a_one_line_error(parse_study, key, tokens):
    try:
        assert parse_study(f"model: f\n{key}: {''.join(tokens)}").model == "f"
    except InputError as error:
        assert "\n" not in str(error)

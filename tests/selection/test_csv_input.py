"""CSV files as spreadsheets save them."""

import pytest

import sltsim
from sltsim.selection.csv_input.reader import read_observations


@pytest.fixture
def read_text(tmp_path):
    def read(text, *arguments, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_observations(path, *arguments, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1.5,2000\n-3,4.25\n",
        "\ufeffa,b\r\n1.5,2000\r\n-3,4.25",
        "a,b\r1.5,2000\r-3,4.25\r",
        "a;b\n1,5;2000\n-3;4,25\n",
        "a;b\n1,5;2.000\n−3;4,25\n",
        "sep=;\na;b\n1.5;2 000\n-3;4.25\n",
        "a\tb\n1,5\t2E+3\n-3\t4,25\n",
        '"a", "b"\n"1,5", 2000\n-3, "4,25"\n',
        'a,b\n1.5,"2,000"\n-3,4.25\n',
        "\nGeyser, Yellowstone\nExported,2024\n\na,b\n1.5,2000\n,\n\n-3,4.25\n\n",
        "\ufeffGeyser;;;\r\n;;;\r\n;a;b;\r\n;1,5;2000;\r\n;;;\r\n;-3;4,25;\r\n",
    ],
)
def test_variants_give_the_same_table(read_text, text):
    data, _, _ = read_text(text)
    assert data.to_dict("list") == {"a": [1.5, -3], "b": [2000, 4.25]}


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a\n1,5\n2\n3,25\n", {}, {"a": [1.5, 2, 3.25]}),
        ("Title\n\na\n1.5\n\n2\n", {}, {"a": [1.5, 2]}),
        ("1.5\n2\n", {}, {"column 1": [1.5, 2]}),
        ("a,b\n1,5\n2,7\n", {}, {"a": [1, 2], "b": [5, 7]}),
        ("1,5\n2,7\n", {"decimal": ","}, {"column 1": [1.5, 2.7]}),
        ("a;b\n1.234;5\n6;7\n", {"decimal": ","}, {"a": [1234, 6], "b": [5, 7]}),
        ("x,2020\n7,1\n8,2\n", {"columns": ["2020"]}, {"2020": [1, 2]}),
        (",a\n1,5\n2,7\n", {"columns": ["a"]}, {"a": [5, 7]}),
        (
            "Poll\na,b\nNone,y\nx,1\n",
            {"is_categorical": True},
            {"a": ["None", "x"], "b": ["y", "1"]},
        ),
    ],
)
def test_other_layouts(read_text, text, options, expected):
    assert read_text(text, **options)[0].to_dict("list") == expected


def test_skipped_lines_are_reported(read_text):
    data, _, notes = read_text("Title\na\n1\n\n2\n")
    assert list(data.index) == [3, 5]
    assert "line 1 is a title" in notes[0]
    assert "empty" in notes[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows|header"),
        ("a,b\n1,\n3,4\n5,6\n", r"missing \(1 in 'b'\), first at line 2"),
        ("a\nNA\n1\n2\n", "missing.*line 2"),
        ("a,b\n1,x\n2,y\n", "no numbers in 'b'"),
        ("a,b\n1,2\n3,4%\n5,6\n", "line 3, column 'b': '4%'"),
        ("a;b\n1.234;5\n6;7\n", "line 2, column 'a'.*thousands"),
        ("a\n1,234\n5,678\n", "thousands"),
        ("1,5\n2,7\n", "one number or two"),
        ("a;b\n1,5;2,5\n3.5;4\n", "line 3.*decimal mark ','"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "line 4 has 3 fields"),
        ("a,b\nkg,kg\n1,2\n3,4\n", "line 2, column 'a': 'kg'"),
        ("a,a\n1,2\n3,4\n", "several columns"),
        (",a\n1,5\n2,7\n", "column 1 has no name"),
        ("id,a\nx,1\ny,2\nTotal,3\n", "line 4 is a summary"),
        ("a\n1\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_problem_is_named(read_text, text, message):
    with pytest.raises(sltsim.SltsimError, match=message):
        read_text(text)

import csv
import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from neurosim.describe.trials import Trials, as_trials
from neurosim.errors import ValidationError
from neurosim.io import read_patterns, write_patterns

GRID = ["%In[2:0,0]<2:2,3>", "%In[2:0,1]", "%In[2:0,2]", "%In[2:1,0]", "%In[2:1,1]", "%In[2:1,2]"]
SIX = [[[1, 2, 3], [4, 5, 6]]]


@pytest.fixture
def read(tmp_path):
    def read(*rows, separator="\t", **options):
        path = tmp_path / "table.csv"
        lines = [row if isinstance(row, str) else separator.join(map(str, row)) for row in rows]
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return read_patterns(path, **options)

    return read


@pytest.mark.parametrize(("head", "mark"), [(["_H:"], ["_D:"]), ([], [])])
def test_tensors_are_filled_row_by_row_with_or_without_markers(read, head, mark):
    trials = read([*head, "$Name", *GRID], "", [*mark, " 007 ", 1, 2, 3, 4, 5, 6])
    assert_array_equal(trials["In"], SIX)
    assert trials["Name"].tolist() == ["007"]


def test_a_cpp_header_has_x_first_in_labels_and_shape(read):
    header = ["%In[2:0,0]<2:3,2>", "%In[2:1,0]", "%In[2:2,0]"] + [f"%In[2:{x},1]" for x in range(3)]
    assert_array_equal(read(header, range(1, 7))["In"], SIX)


def test_a_single_column_of_units_is_not_taken_for_a_cpp_header(read):
    assert read(["%In[2:0,0]<2:2,1>", "%In[2:1,0]"], [1, 2])["In"].shape == (1, 2, 1)


def test_commas_and_quotes(read):
    trials = read(
        ["$The name", *(f'"{field}"' for field in GRID)],
        ['"a ""b"", c"', *range(1, 7)],
        separator=",",
    )
    assert_array_equal(trials["In"], SIX)
    assert trials["The name"].tolist() == ['a "b", c']


def test_scalar_columns_keep_their_types_and_stay_out_of_the_network(read):
    rows = [*GRID, "|SOA", "#Time", "^Hit"], [*range(6), -20, 0.1234567891, "true"]
    trials = read(*rows)
    assert list(trials.patterns) == ["In"]
    assert [trials[name].item() for name in trials.info] == [-20, 0.1234567891, True]
    assert trials["SOA"].dtype.kind == "i"
    assert list(read(*rows, info=["SOA", "Time"]).patterns) == ["In", "Hit"]


def test_gaps_in_a_log_are_nan(read):
    gaps = ["", "NaN", "-NaN", "Inf", "-Inf"]
    log = read(["|Epoch", "#SSE"], [0, 0.5], *enumerate(gaps, 1))
    assert_array_equal(log["SSE"], [0.5] + [np.nan] * 5)


def test_an_empty_pattern_leaves_its_layer_free(read):
    trials = read(["$Name", *GRID, "%Cue[1:0]<1:1>"], ["a", *range(7)], ["b", *[""] * 6, 1])
    assert trials.given["In"].tolist() == [True, False]
    nothing = read(["$Name", *GRID], ["a", *range(6)], ["b", *[""] * 6], every_row=True)
    assert nothing.given["In"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([GRID, [1, 2, "NaN", 4, 5, 6]], r"line 2, column '%In\[2:0,2\]'.*no usable number"),
        ([GRID, [1, 2, 1e39, 4, 5, 6]], r"line 2, column '%In\[2:0,2\]'.*no usable number"),
        ([GRID, range(6), [1, "x", 3, 4, 5, 6]], r"line 3, column '%In\[2:0,1\]'.*'x'"),
        ([GRID, range(6), range(6), range(5)], "line 4: expected 6 cells"),
        ([GRID[:5], range(5)], "promises 6 fields in a row, but has 5"),
        ([GRID[1:], range(5)], "belongs to no pattern"),
        ([["%In[2:0,0]<2:99999999999,99999999999>", "%B"], [1, 2]], "promises"),
        ([["_H:", "Name"], ["_D:", "a"]], "must start with its type"),
        ([["$A", "%A"], ["a", 1]], "two columns are named 'A'"),
        ([["$A", "^B"], ["a", "maybe"]], "expected true or false"),
        ([["In_0", "In_1", "In_3"], [1, 2, 3]], "without gaps"),
        ([["In_0", "In[0]"], [1, 2]], "Columns 1 and 2"),
        ([["In", "Out"], [1, 0], [1, 1], [0, "O"]], "line 4, column 'Out'"),
        ([GRID], "no rows"),
        ([[1, 0, 1], [0, 1, 0]], "Is the header missing"),
        (["In_0 In_1", "1 0", "0 1"], "no patterns.*separated by commas"),
    ],
)
def test_bad_tables_are_refused_with_the_place(read, rows, message):
    with pytest.raises(ValidationError, match=message):
        read(*rows)


@pytest.mark.parametrize(
    "header",
    [
        ["In_0", "In_1", "In_2"],
        ["In[0]", "In[1]", "In[2]"],
        ["In_1", "In_2", "In_3"],
        ["In 1", "In 2", "In 3"],
    ],
)
def test_numbered_columns_of_a_plain_table_gather(read, header):
    trials = read(["name", *header, "Out"], ["a", 0.5, 0, 1, 1], separator=",")
    assert_array_equal(trials["In"], [[0.5, 0, 1]])
    assert (list(trials.patterns), list(trials.info)) == (["In", "Out"], ["name"])


def test_units_are_ordered_by_number_not_by_position(read):
    units = sorted(range(12), key=str)
    assert_array_equal(read([f"In_{unit}" for unit in units], units)["In"], [range(12)])
    grid = read(["In_1_0", "In_0_0", "In_0_1", "In_1_1"], [3, 1, 2, 4])
    assert_array_equal(grid["In"], [[[1, 2], [3, 4]]])


def test_a_spreadsheet_with_a_title_semicolons_and_decimal_commas(read):
    trials = read("\ufeffMy patterns;;", ";;", "name;In_0;In_1", "a;0,5;1", "b;0,25;0")
    assert_array_equal(trials["In"], [[0.5, 1], [0.25, 0]])


def test_info_names_the_columns_that_only_describe(read):
    rows = ["id", "In"], [1, 1], [2, 0], ["2b", 1]
    assert read(*rows, info="id")["id"].tolist() == ["1", "2", "2b"]
    with pytest.raises(ValidationError, match="Did you mean 'id'"):
        read(*rows, info=["ID"])


def test_a_data_frame_and_its_csv_give_the_same_patterns(tmp_path):
    frame = pd.DataFrame({"name": ["a", "b"], "In_0": [1, 0], "In_1": [0.5, 1], "Out": [0, 1]})
    frame.to_csv(tmp_path / "frame.csv")
    for trials in as_trials(frame), read_patterns(tmp_path / "frame.csv"):
        assert list(trials.patterns) == ["In", "Out"]
        assert_array_equal(trials["In"], [[1, 0.5], [0, 1]])


@pytest.mark.parametrize("name", ["out.tsv", "out.csv"])
def test_written_tables_read_back_exactly(tmp_path, name):
    rng = np.random.default_rng(0)
    trials = Trials(
        {
            "Pools": rng.normal(size=(3, 2, 1, 3, 2)) * 1e-6,
            "Tall layer": rng.random((3, 4, 1)),
            "Reward": [[1], None, [0.125]],
        },
        info={
            "Name": ['tab\there, "quoted"', "=1+1", "é"],
            "Block": [1, -2, 3],
            "Time": [0.1, np.nan, 1 / 3],
            "Hit": [True, False, True],
        },
    )
    write_patterns(trials, tmp_path / name)
    again = read_patterns(tmp_path / name)
    assert list(again) == list(trials)
    for column in trials:
        assert_array_equal(again[column], trials[column], strict=column != "Name")
    assert again.given["Reward"].tolist() == [True, False, True]


def test_written_text_is_what_emergent_writes(read, tmp_path):
    write_patterns(read(["$Name", *GRID], ["a", *range(1, 7)]), tmp_path / "out.tsv")
    header, row = (line.split("\t") for line in (tmp_path / "out.tsv").read_text().splitlines())
    assert header == ["_H:", "$Name", *GRID]
    assert (row[:2], list(map(float, row[2:]))) == (["_D:", "a"], [1, 2, 3, 4, 5, 6])


def test_emergent_reads_names_as_they_are_and_a_spreadsheet_runs_none(tmp_path):
    names = ["é", "+", "-", "=1+1", "-A1", "'=quoted"]
    write_patterns({"Name": names, "In": np.eye(6)}, tmp_path / "out.tsv")
    header, *rows = (
        row.split("\t") for row in (tmp_path / "out.tsv").read_text("utf-8").split("\n")
    )
    cells = [row[1] for row in rows[:-1]]
    assert header[0] == "_H:"
    assert [cell.strip() for cell in cells] == names  # Emergent trims each cell
    assert cells[3:5] == [" =1+1", " -A1"]
    assert read_patterns(tmp_path / "out.tsv")["Name"].tolist() == names


@pytest.mark.parametrize("ordered", [True, False])
def test_order_and_scoring_survive_writing(tmp_path, ordered):
    path = tmp_path / "out.tsv"
    write_patterns(Trials({"In": [[1], [0]]}, scored=[True, False], ordered=ordered), path)
    again = read_patterns(path)
    assert (again.ordered, again.scored.tolist(), list(again)) == (ordered, [True, False], ["In"])
    assert read_patterns(path, ordered=not ordered).ordered != ordered


@pytest.mark.parametrize(
    ("columns", "name", "message"),
    [
        ({"In[0]": [[1]]}, "out.tsv", "misread the column"),
        ({"Name": ["a", "a "], "In": [[1], [0]]}, "out.tsv", "as one label"),
        ({"In": [[1]]}, "out.xlsx", "Name it .tsv or .csv"),
    ],
)
def test_what_would_read_back_as_something_else_is_not_written(tmp_path, columns, name, message):
    with pytest.raises(ValidationError, match=message):
        write_patterns(columns, tmp_path / name)


@pytest.mark.parametrize(
    "labels",
    [
        ["007", "8", "9"],
        ["1.1", "1.10", "2"],
        ["1.10", "1.2", "2"],
        ["2E5", "3", "4"],
        ["12345678901234567", "12345678901234568", "1"],
        ["NA", "None", "null"],
        ["None", "1", "2"],
        ["TRUE", "true", "false"],
        ["AA", "Aa", "aa"],
    ],
)
def test_labels_come_back_as_written(read, labels):
    rows = zip(labels, [1, 0, 0], [0, 1, 0], strict=True)
    assert read(["item", "In_0", "In_1"], *rows, info=["item"])["item"].tolist() == labels


@pytest.mark.parametrize("title", [["My patterns, May, Ann"], ["Subject,7", "Date,today,noon", ""]])
def test_a_title_may_hold_the_separator(read, title):
    trials = read(*title, "name,In_0,In_1,In_2", "a,1,0,0", "b,0,1,0", "c,0,0,1")
    assert_array_equal(trials["In"], np.eye(3))


def test_a_single_column_may_have_decimal_commas(read):
    assert read("In", "0,5", "0,25", "1")["In"].tolist() == [0.5, 0.25, 1]


SHAPES = {
    "cats_dogs_pats.tsv": ("Name", (1, 1, 10)),
    "digits.tsv": ("Input", (10, 7, 5)),
    "digits_cpp.dat": ("Input", (10, 7, 5)),
    "faces.tsv": ("Input", (12, 16, 16)),
    "family_trees.tsv": ("Agent", (104, 4, 6)),
    "hip_train_ab.tsv": ("Input", (10, 6, 2, 3, 4)),
    "impossible.tsv": ("Output", (4, 1, 2)),
    "lines_5x5x2.tsv": ("Input", (45, 5, 5)),
    "objrec_epoch_log.csv": ("V1 ActAvg", (10,)),
    "random_5x5_25.tsv": ("Output", (25, 5, 5)),
    "random_5x5_25_gen.csv": ("Output", (25, 5, 5)),
    "sg_epoch_log.tsv": ("FillSSE", (500,)),
    "simple_lines_5x5.dat": ("Input", (6, 5, 5)),
    "stroop_soa.tsv": ("PFC", (84, 1, 2)),
}


@pytest.mark.parametrize("name", SHAPES)
def test_emergents_own_tables(shared, tmp_path, name):
    path = shared / "data" / "emergent" / name
    trials = read_patterns(path)
    column, shape = SHAPES[name]
    assert trials[column].shape == shape

    text = path.read_text().splitlines()
    header, *rows = csv.reader(filter(None, text), delimiter="\t" if "\t" in text[0] else ",")
    position = int(header[0] == "_H:")
    while position < len(header):
        values = trials[header[position][1:].split("[")[0]]
        width = math.prod(values.shape[1:])
        cells = np.array([row[position : position + width] for row in rows])
        assert_array_equal(values.reshape(len(rows), width), cells.astype(values.dtype))
        position += width

    write_patterns(trials, tmp_path / "copy.tsv")
    copy = read_patterns(tmp_path / "copy.tsv")
    assert all(np.array_equal(copy[column], trials[column]) for column in trials)

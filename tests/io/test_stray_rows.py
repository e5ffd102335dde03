import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from neurosim.errors import ValidationError
from neurosim.io import read_patterns

HEAD = "name,In_0,In_1,Out_0,Out_1"
ROWS = ["left,1,0,1,0", "right,0,1,0,1", "wide,1,1,0,1"]


@pytest.fixture
def read(tmp_path):
    def read(table, **options):
        text = table.to_csv(index=False) if isinstance(table, pd.DataFrame) else "\n".join(table)
        (tmp_path / "table.csv").write_bytes(text.encode())
        return read_patterns(tmp_path / "table.csv", **options)

    return read


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*ROWS, "合计,2,2,1,2"], "line 5.*sum of lines 2 to 4"),
        ([*ROWS, ",2,2,1,2"], "line 5.*sum"),
        ([*ROWS, "Total,,,1,2"], "line 5.*sum"),
        ([*ROWS[:2], "Total,1,1,1,1"], "line 4.*sum"),
        (["Summe,2,2,1,2", *ROWS], "line 2.*sum of lines 3 to 5"),
        ([*ROWS, "Moyenne,0.67,0.67,0.33,0.67"], "line 5.*mean"),
        ([*ROWS, "Σ,2,2,1,2", "up,1,0,0,1", "down,1,0,1,1", "Σ,2,0,1,2"], "line 5.*sum"),
        ([*ROWS * 4, "Out of date,7,8,4,8"], "line 14.*sum"),
        ([*ROWS * 4, "N,12,12,12,12"], "line 14.*count"),
        ([*ROWS, "Quelle: Labor,,,,"], "line 5.*no number"),
        ([ROWS[0], "Block 2,,,,", *ROWS[1:]], "line 3.*no number"),
        (["-,-,-,-,-", *ROWS], "line 2.*no number"),
    ],
)
def test_a_row_that_is_not_data_is_refused_by_line(read, rows, message):
    with pytest.raises(ValidationError, match=f"{message}.*every_row"):
        read([HEAD, *rows])
    assert read([HEAD, *rows], every_row=True).count == len(rows)


@pytest.mark.parametrize("row", [",mV,mV,Hz,Hz", HEAD])
def test_units_and_a_repeated_header_are_refused(read, row):
    with pytest.raises(ValidationError, match=r"line 2.*no number"):
        read([HEAD, row, *ROWS])


@pytest.mark.parametrize(
    "lines",
    [
        ["name,In_0,In_1", "left,1,0", "right,0,1", "both,1,1"],
        ["name,In_0,In_1,In_2,Out", "A,1,0,0,1", "B,0,1,0,0", "C,0,0,1,0", "ABC,1,1,1,1"],
        ["name,In_0,In_1,Out", "none,0,0,0", "left,1,0,1", "right,0,1,1", "both,1,1,0"],
        ["In_0,In_1,Out", "0,0,0", "0,1,0", "1,0,0", "1,1,1"],
        ["In_0,In_1", "0,1", "1,0", "0.5,0.5"],
    ],
)
def test_small_designs_whose_rows_add_up_are_data(read, lines):
    assert read(lines).count == len(lines) - 1


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "linnerud"])
def test_real_tables_are_read_but_their_summaries_are_not(read, name):
    values = getattr(datasets, f"load_{name}")().data
    frame = pd.DataFrame(values).add_prefix("In_")
    frame["name"] = [f"case {number}" for number in range(len(frame))]
    assert read(frame).count == len(frame)
    for statistic in "sum", "mean", "std":
        row = frame.iloc[:, :-1].agg(statistic).round(3).to_dict() | {"name": "Итого"}
        with pytest.raises(ValidationError, match=f"line {len(frame) + 2}: .* holds the"):
            read(pd.concat([frame, pd.DataFrame([row])]))


def test_random_tables_are_read(read):
    rng = np.random.default_rng(0)
    for count in [5, 12, 100] * 10:
        values = rng.integers(0, rng.choice([2, 6, 100]), (count, rng.integers(3, 10)))
        frame = (
            pd.DataFrame(values).add_prefix("In_").assign(kind=rng.choice(["ant", "bee"], count))
        )
        assert read(frame).count == count


def test_a_sparse_pattern_with_a_name_of_its_own_is_no_median(read):
    frame = pd.DataFrame(np.eye(40)).add_prefix("In_").assign(kind=["word"] * 39 + ["nonword"])
    assert read(frame).count == 40

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neurosim as ns
from neurosim.io import delimited, records
from neurosim.io.tables import read_table, write_table

CLEAN = "size,mass,kind\n1.5,1200.25,a\n-2,3e-2,b c\n"


@pytest.fixture
def read(tmp_path):
    def read(text, expected=("kind",), **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, expected, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\nsize;mass;kind\n1,5;1.200,25;a\n−2;3E-2;b c\n",
        "size\tmass\tkind\n1,5\t1\u202f200,25\ta\n-2\t0,03\tb c\n",
        'size,mass,kind\n"1,5","1200,25",a\n-2,"0,03","b c"\n',
        'size,mass,kind\n1.5,"1,200.25",a\n-2,.03,b c\n',
        "Kind,,\nMeasured in May, by Ann\n,,\n SIZE ,Mass,KIND\n\n1.5,1200.25,a\n,,\n-2,.03,b c",
        ",size,,mass,kind,\n,1.5,,1200.25,a,\n,-2,,.03,b c,\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    table = read(text)
    assert len(table.columns) == 3
    assert table.numbers(table.require("size")).tolist() == [1.5, -2]
    assert table.numbers(table.require("mass")).tolist() == [1200.25, 0.03]
    assert table.columns[table.require("kind")] == ["a", "b c"]


def test_a_doubtful_mark_is_settled_by_evidence_or_by_the_user(read):
    assert read("n;x;kind\n1,234;0,5;a\n").numbers("n") == [1.234]
    assert read("n;x;kind\n1,234;0.5;a\n").numbers("n") == [1234]
    assert read("n;kind\n1.234;a\n", decimal=",").numbers("n") == [1234]
    assert read("n,kind\n1.234,a\n").numbers("n") == [1.234]
    with pytest.raises(ns.ValidationError, match=r"line 3, column 'n': '1,234' may hold"):
        read("n;kind\n7;b\n1,234;a\n").numbers("n")


@pytest.mark.parametrize("separator", ",;\t|")
def test_marks_are_read_alike_under_every_separator(read, separator):
    def numbers(*rows):
        lines = [("n", "x", "kind"), *((*row, "a") for row in rows)]
        text = "".join(separator.join(f'"{cell}"' for cell in line) + "\n" for line in lines)
        return read(text).numbers("n").tolist()

    assert numbers(("1,234", "1"), ("0,5", "2")) == [1.234, 0.5]
    assert numbers(("1,234", "1"), ("0.5", "2")) == [1234, 0.5]
    assert numbers(("1.234", "0,5"), ("12", "2")) == [1234, 12]
    assert numbers(("1.234", "0.5"), ("12", "2")) == [1.234, 12]
    assert numbers(*[("1.234", "1")] * 150, ("1.234,5", "2"))[::150] == [1234, 1234.5]
    with pytest.raises(ns.ValidationError, match="'1,234' may hold"):
        numbers(("1,234", "1"), ("12", "2"))


def test_a_long_table_keeps_its_values_and_lines_across_pieces(read, monkeypatch):
    monkeypatch.setattr(records, "_BLOCK", 64)
    monkeypatch.setattr(delimited, "_PIECE_BYTES", 256)
    monkeypatch.setattr(delimited, "_PIECE_BYTES_PER_COLUMN", 1)
    rows = "".join(f'{n}.5,{n},"a,\n{n}"\n\n' for n in range(300))
    table = read(f"x,n,kind\n{rows}1, 007,last")
    assert table.numbers("x").tolist() == [*(np.arange(300) + 0.5), 1]
    assert read("n,kind\n" + "3,a\n" * 200 + "0.5,a\n").numbers("n").tolist() == [3] * 200 + [0.5]
    assert table.columns["kind"][299] == "a,\n299"
    assert table.lines.tolist() == list(range(2, 903, 3))
    assert table.is_padded("n") and not table.is_padded("x")


def test_accents_are_the_same_however_they_are_stored(read):
    assert read("n,kind\n1,\u00e9\n2,e\u0301\n").columns["kind"] == ["é", "é"]


def test_a_workbook_gives_its_first_sheet(tmp_path):
    frame = pd.DataFrame({"size": [1.234, None, 2], "kind": ["007", "NA", "1.10"]})
    notes = pd.DataFrame({"Exported today": []})
    for name, sheets in {"first": [frame, notes], "later": [notes, frame]}.items():
        with pd.ExcelWriter(tmp_path / f"{name}.xlsx") as book:
            for number, sheet in enumerate(sheets):
                sheet.to_excel(book, sheet_name=f"S{number}", index=False, startrow=2)
    table = read_table(tmp_path / "first.xlsx", ["kind"])
    np.testing.assert_array_equal(table.numbers("size"), [1.234, np.nan, 2])
    assert (table.columns["kind"], table.lines.tolist()) == (["007", "NA", "1.10"], [4, 5, 6])
    with pytest.raises(ns.ValidationError, match="first sheet, 'S0', holds no table"):
        read_table(tmp_path / "later.xlsx")
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "first.xlsx").read_bytes()[:500])
    with pytest.raises(ns.ValidationError, match="as a workbook"):
        read_table(tmp_path / "cut.xlsx")


def test_missing_numbers_are_nan(read):
    assert np.isnan(read("n,kind\n,a\nNA,a\n#N/A,a\n?,a\n").numbers("n")).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("n,kind\n1,a\n\nten,b\n", "line 4, column 'n'.*'ten'"),
        ('n,kind\n1,"a\na"\n1e999,b\n', "line 4, column 'n'.*'1e999'"),
        ("n;kind\n0,5;a\n0.5;b\n", "line 3, column 'n'.*'0.5'"),
        ("n,kind\n1,a\n1,5,b\n2,c\n", "line 3: expected 2 cells.*found 3"),
        ("n,m,kind\n1,2,a\n1,b\n2,3,c\n", "line 3: expected 3 cells.*found 2"),
        ('n,kind\n1,"a\n2,b\n', "line 2: check the quotes"),
        ("n,n,kind\n1,2,a\n", "two columns are named 'n'"),
        ("n,kinds\n1,a\n", "Did you mean 'kinds'"),
        ("n,kind\n", "no rows"),
        ("\n", "is empty"),
        ("n,kind\n1,é\n".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_a_fault_is_named(read, text, message):
    with pytest.raises(ns.ValidationError, match=message):
        read(text).numbers("n")


def test_another_encoding_can_be_named(read):
    assert read("n,kind\n1,é\n".encode("utf-16"), encoding="utf-16").columns["kind"] == ["é"]


def test_formulas_are_written_as_text_and_numbers_as_numbers(tmp_path):
    labels = ["=1+1", "+A1", "-A1", "@x", " =2", "x\r=3", "-1.5", "plain"]
    frame = pd.DataFrame({"=head": labels, "n": -1, "mixed": pd.array([1, None] * 4, object)})
    write_table(frame, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().decode().split("\n") == [
        "'=head,n,mixed",
        *["'=1+1,-1,1", "'+A1,-1,", "'-A1,-1,1", "'@x,-1,", "' =2,-1,1"],
        *['"x', '=3",-1,', "-1.5,-1,1", "plain,-1,", ""],
    ]
    assert frame["=head"].tolist() == labels


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text('ab=-+@,;|"\né1.', min_size=1).map(str.strip).filter(bool), min_size=1))
def test_what_is_written_reads_back(tmp_path_factory, labels):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    write_table(pd.DataFrame({"n": range(len(labels)), "kind": labels}), path)
    assert read_table(path, ["kind"]).columns["kind"] == labels

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import neurosim as ns
from neurosim.models.abl.command import classify


@pytest.fixture
def iris():
    data = load_iris(as_frame=True)
    return data.data.assign(Species=np.array(["=cmd()", "none", "007"])[data.target])


@pytest.fixture
def save(tmp_path):
    def save(frame, name="train.csv", **options):
        frame.to_csv(tmp_path / name, **{"index": False} | options)
        return tmp_path / name

    return save


@pytest.fixture
def run(capsys):
    def run(train, **options):
        classify(train, **{"target": "species", "as_json": True, "folds": 2} | options)
        return json.loads(capsys.readouterr().out)

    return run


def test_cross_validation_is_the_same_for_a_german_spreadsheet(iris, save, run):
    clean = run(save(iris))
    german = save(iris, "german.csv", sep=";", decimal=",")
    german.write_text("Messungen;;;;\n;;;;\n" + german.read_text(), encoding="utf-8-sig")
    assert run(german) == clean
    assert clean["accuracy"] > 0.9 and clean["classes"] == ["007", "=cmd()", "none"]
    assert np.sum(clean["confusion"], axis=1).tolist() == [50] * 3


def test_row_numbers_do_not_give_the_classes_away(iris, save, run):
    noise = iris.assign(**dict.fromkeys(iris.columns[:4], np.random.default_rng(0).random(150)))
    result = run(save(noise.assign(sample_id=np.arange(150) * 7), index=True))
    assert result["accuracy"] < 0.5
    assert sum("only numbers the rows" in note for note in result["notes"]) == 2


def test_a_column_that_looks_like_row_numbers_can_be_kept(save, run):
    path = save(pd.DataFrame({"year": range(1990, 2020), "species": np.repeat([*"ab"], 15)}))
    with pytest.raises(ns.ValidationError, match="--keep year"):
        run(path)
    assert run(path, keep=["year"])["features"] == ["year"]


def test_a_saved_model_gives_the_same_predictions(iris, save, run, tmp_path):
    iris["site"], iris["name"] = (
        ["North", "south", "SOUTH"] * 50,
        [f"plant {n}" for n in range(150)],
    )
    iris.iloc[3, 2] = np.nan
    new = iris[1::2].drop(columns="Species").iloc[:, ::-1].rename(columns=str.upper)
    files = {"test": save(iris[1::2], "test.csv"), "predict": save(new, "new.csv")}
    out = tmp_path / "out"
    first = run(save(iris[::2]), out=out, spellings="loose", **files)
    again = run(out / "model.nsim", target=None, out=tmp_path / "again", **files)
    assert again["accuracy"] == first["accuracy"] > 0.9
    assert any("line 3, column 'petal length (cm)'" in note for note in again["notes"])
    written = (out / "predictions.csv").read_text()
    assert written == (tmp_path / "again" / "predictions.csv").read_text()
    assert written.splitlines()[1].startswith("2,'=cmd(),") and "plant 1\n" in written
    assert (out / "confusion.csv").read_text().splitlines()[2].split(",") == [
        "'=cmd()",
        *map(str, first["confusion"][1]),
    ]
    assert ns.load(out / "model.nsim").shape("Output") == (1, 3)
    with zipfile.ZipFile(out / "model.nsim") as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {"json", "npy"}


def test_a_text_feature_is_learned(save, run):
    table = pd.DataFrame({"colour": ["red", "Red", "blue", "none"] * 10, "species": [*"aabc"] * 10})
    assert run(save(table), spellings="loose")["accuracy"] == 1


@pytest.mark.parametrize(
    "values", [["AA", "Aa", "aa"], ["1.1", "1.10", "1.2"], ["7", "007", "07"], ["None", "0", "1"]]
)
def test_alike_values_stop_the_command_until_the_user_settles_them(save, run, tmp_path, values):
    path = save(pd.DataFrame({"type": values * 10, "species": [*"abc"] * 10}))
    with pytest.raises(ns.ValidationError, match=r"line \d, column 'type'.*--spellings exact"):
        run(path)
    assert run(path, spellings="exact", test=path, out=tmp_path / "out")["accuracy"] == 1
    assert run(tmp_path / "out" / "model.nsim", predict=path)["predictions"] == [*"abc"] * 10


def test_na_is_a_class_or_a_gap_as_the_user_says(iris, save, run):
    path = save(iris.assign(Species=np.repeat(["AS", "EU", "NA"], 50)))
    with pytest.raises(ns.ValidationError, match=r"line 102.*'NA' may be a class"):
        run(path)
    assert run(path, spellings="exact", test=path)["classes"] == ["AS", "EU", "NA"]
    assert run(path, spellings="loose", test=path)["rows"] == 100


def test_odd_labels_are_pointed_out(iris, save, run):
    iris.loc[[4, 60], "Species"] = ["", "None"]
    files = {"train": save(iris)}
    files["test"] = save(iris[100:103].assign(Species=["7.0", "007", "rose"]), "test.csv")
    with pytest.raises(ns.ValidationError, match=r"line 62.*'None' may be a slip for 'none'"):
        run(**files)
    result = run(**files, spellings="loose")
    notes = "\n".join(result["notes"])
    assert "line 6, column 'Species': The row has no class" in notes
    assert "line 4, column 'Species': The class was not in training" in notes
    assert result["accuracy"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[:50], "line 2, column 'Species'.*at least two classes"),
        (lambda table: table.assign(Species=np.arange(150) / 7), "looks like measurements"),
        (lambda table: table.assign(x=[*range(149), "1O"]), "line 151, column 'x'.*'1O'"),
        (lambda table: table.assign(x=[f"{n} cm" for n in range(150)]), "line 2.*with a unit"),
        (lambda table: table[["Species"]].assign(x=""), "no column to learn from"),
    ],
)
def test_a_table_that_cannot_be_learned_is_refused(iris, save, run, change, message):
    with pytest.raises(ns.ValidationError, match=message):
        run(save(change(iris)))


def test_nothing_is_overwritten_unasked(iris, save, run, tmp_path):
    (tmp_path / "model.nsim").write_text("precious")
    with pytest.raises(ns.ValidationError, match="--overwrite"):
        run(save(iris), out=tmp_path)
    with pytest.raises(ns.ValidationError, match="would replace"):
        run(save(iris, "tested.csv"), out=tmp_path, overwrite=True)
    assert (tmp_path / "model.nsim").read_text() == "precious"


def test_a_folder_holds_one_set_of_results(iris, save, run, tmp_path):
    train, out = save(iris[::5]), tmp_path / "out"
    run(train, test=train, predict=train, out=out)
    (out / "notes.txt").write_text("mine")
    scores = {"confusion.csv", "confusion.png", "tested.csv"}
    run(train, test=train, out=out, overwrite=True)
    assert {path.name for path in out.iterdir()} == {"model.nsim", "notes.txt", *scores}
    model = (out / "model.nsim").rename(tmp_path / "model.bin")
    with pytest.raises(ns.ValidationError, match="--overwrite"):
        run(model, predict=train, out=out)
    run(model, predict=train, out=out, overwrite=True)
    assert {path.name for path in out.iterdir()} == {"notes.txt", "predictions.csv"}


def test_a_workbook_is_a_table_and_its_total_is_no_sample(iris, save, run, tmp_path):
    iris = iris[::5].replace("=cmd()", "rose")
    iris.to_excel(tmp_path / "iris.xlsx", index=False)
    assert run(tmp_path / "iris.xlsx") == run(save(iris))
    total = save(pd.concat([iris, pd.DataFrame([{**iris.iloc[:, :4].sum(), "Species": "Summe"}])]))
    with pytest.raises(ns.ValidationError, match=r"line 32.*sum of lines 2 to 31.*--every-row"):
        run(total)
    assert run(total, every_row=True)["rows"] == 31


def test_a_released_model_predicts_as_it_did(shared, run):
    folder = shared / "data" / "version1"
    expected = json.loads((folder / "classify_predictions.json").read_text())
    result = run(folder / "classify_model.nsim", target=None, predict=folder / "classify_rows.csv")
    assert result["predictions"] == expected


def test_the_plain_report(iris, save, capsys):
    train = save(iris)
    classify(train, "Species", test=train, predict=save(iris[:1], "new.csv"))
    lines = capsys.readouterr().out.splitlines()
    assert "150 rows" in lines[0] and "33.3%" in lines[0]
    assert lines[4].split() == ["=cmd()", "0", "50", "0"] and lines[-1].split()[:2] == [
        "2",
        "=cmd()",
    ]

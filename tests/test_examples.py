import runpy
import sys

import numpy as np
import pytest
from places import ROOT

import neurosim as ns

EXAMPLES = ROOT / "examples"
FEATURES = ("Species", "Color", "Size", "FavoriteFood", "FavoriteToy")
PETS = {
    "Chloe": "cat, orange, small, grass, string",
    "Socks": "cat, black white, small, bugs, feather",
    "Sylvester": "cat, black white, small, grass, string",
    "Garfield": "cat, orange, medium, scraps, string",
    "Fuzzy": "cat, white, medium, grass, feather",
    "Daisy": "dog, black, large, scraps, bone",
    "Fido": "dog, brown, medium, shoe, shoe",
    "Spot": "dog, black white, medium, scraps, bone",
    "Snoopy": "dog, black white, medium, scraps, bone",
    "Penny": "dog, brown, large, shoe, shoe",
}


@pytest.fixture
def run(shared, monkeypatch):
    """Run an example as a user would, and return its variables."""

    def run(script, *files):
        paths = [str(shared / "data" / "emergent" / name) for name in files]
        monkeypatch.setattr(sys, "argv", [script, *paths])
        return runpy.run_path(str(EXAMPLES / script), run_name="__main__")

    return run


@pytest.mark.parametrize("script", ["faces.py", "cats_dogs.py", "ra25.py"])
def test_an_example_says_which_files_it_needs(script, monkeypatch):
    monkeypatch.setattr(sys, "argv", [script])
    with pytest.raises(SystemExit, match=rf"Usage: python {script} \w+\.tsv"):
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")


@pytest.mark.parametrize("weights", ["faces.wts", "faces_cpp.wts"])
def test_each_face_gets_its_own_identity_gender_and_emotion(run, weights):
    example = run("faces.py", "faces.tsv", weights)
    sim, faces, categories = example["sim"], example["faces"], list(example["CATEGORIES"])
    answers = sim.run(
        faces.drop(*categories), learn=False, collect=[f"{c}.act" for c in categories]
    )
    for category in categories:
        assert ((answers[f"{category}.act"] > 0.5) == faces[category]).all()


def test_clamped_categories_draw_their_own_face(run):
    example = run("faces.py", "faces.tsv", "faces.wts")
    faces = example["faces"]
    drawn = example["sim"].run(faces.drop("Input"), learn=False, collect=["Input.act"])["Input.act"]
    likeness = np.corrcoef(drawn.reshape(12, -1), faces["Input"].reshape(12, -1))[:12, 12:]
    assert likeness.argmax(axis=1).tolist() == list(range(12))
    assert likeness.diagonal().min() > 0.8


@pytest.mark.parametrize("weights", ["cats_dogs.wts", "cats_dogs_v1.wts"])
def test_a_name_brings_up_the_pets_features_and_a_species_the_typical_ones(run, weights):
    example = run("cats_dogs.py", "cats_dogs_pats.tsv", weights)

    def features(**cue):
        answer = example["ask"](example["sim"], **cue)
        return [answer[name] for name in FEATURES]

    table = {pet: [cell.split() for cell in row.split(", ")] for pet, row in PETS.items()}
    assert {pet: features(Name=pet) for pet in PETS} == table
    for species in "cat", "dog":
        members = [row for row in table.values() if row[0] == [species]]
        for column in 0, 2, 3, 4:  # no colour is typical of most cats
            seen = [row[column] for row in members]
            assert features(Species=species)[column] == max(seen, key=seen.count)


def test_the_associator_learns_emergents_patterns_in_under_30_lines(run):
    example = run("ra25.py", "random_5x5_25.tsv")
    assert example["log"]["error"].iloc[[0, -1]].tolist() == [1, 0]
    assert example["sim"].test(example["pairs"])["sse"].sum() == 0
    assert len((EXAMPLES / "ra25.py").read_text().splitlines()) < 30


def test_a_table_with_scalar_columns_trains_as_it_is(shared):
    trials = ns.io.read_patterns(shared / "data" / "emergent" / "stroop_soa.tsv")
    net = ns.Network("stroop")
    output = net.add(ns.leabra.Target("Output", 2))
    for name in "Colors", "Words", "PFC":
        net.connect(net.add(ns.leabra.Input(name, 2)), output)
    sim = ns.Simulator(net)
    sim.train(trials)
    assert sim.test(trials)["SOA"].tolist() == trials["SOA"].tolist()

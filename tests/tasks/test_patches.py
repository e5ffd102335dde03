import numpy as np
import pytest
from PIL import Image

import neurosim as ns
from neurosim.tasks.patches import draw_patches, patches


@pytest.fixture
def folder(tmp_path):
    for name, level in [("barn", 0), ("Cow", 200)]:
        (tmp_path / name).mkdir()
        for n in range(6):
            Image.new("RGB", (20 + n, 30), (level + n,) * 3).save(tmp_path / name / f"{n}.png")
    return tmp_path


def test_no_digit_is_both_trained_and_tested_and_the_seed_moves_the_split():
    split, other = (patches("ABC", seed=seed) for seed in (0, 1))
    trained = set(map(bytes, split.train_features))
    assert trained.isdisjoint(map(bytes, split.test_features))
    assert trained & set(map(bytes, other.test_features))
    for held_out in (False, True):
        drawn = draw_patches(split, np.arange(30) % 3, np.random.default_rng(0), held_out=held_out)
        assert all((bytes(row) in trained) != held_out for row in drawn)


def test_a_folder_for_each_object_is_scaled_and_a_copy_counts_once(folder):
    (folder / "barn" / "copy.png").write_bytes((folder / "barn" / "0.png").read_bytes())
    split = patches(["cow", "barn"], folder, side=4)
    assert split.train_features.shape == (8, 16) and split.test_features.shape == (4, 16)
    np.testing.assert_array_equal(split.train_features[:, 0] < 0.5, split.train_labels)


@pytest.mark.parametrize(
    ("objects", "message"),
    [(["barn", "cow", "hen"], "none for hen"), (["barn", "crow"], "folder for no object")],
)
def test_the_folders_must_be_those_of_the_objects(folder, objects, message):
    with pytest.raises((ns.ValidationError, ns.UnknownNameError), match=message):
        patches(objects, folder)


def test_too_few_pictures_or_digits_are_refused(folder):
    for path in (folder / "barn").iterdir():
        path.unlink()
    with pytest.raises(ns.ValidationError, match="barn needs 3 or more"):
        patches(["barn", "cow"], folder)
    with pytest.raises(ns.ValidationError, match="11 objects"):
        patches("ABCDEFGHIJK")

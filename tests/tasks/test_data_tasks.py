import functools
import http.server
import socket
import threading

import numpy as np
import pytest
from PIL import Image
from sklearn.neighbors import KNeighborsClassifier

import neurosim as ns
from neurosim.tasks import vowel
from neurosim.tasks.textures import region_features, sample_images, textures
from neurosim.tasks.waveform import waveforms

VOWELS = "0 0 0" + " -1.5" * 10 + "  3\n1 8 1" + " 0.25" * 10 + " 10\n"


def test_waveforms_blend_two_triangles_in_unit_noise():
    split = waveforms(6000, noisy=True, seed=1)
    assert split.train_features.shape == (6000, 40) and split.test_features.shape == (5000, 40)
    means = np.array([split.train_features[split.train_labels == k].mean(axis=0) for k in range(3)])
    np.testing.assert_allclose(means[:, [6, 10, 14]], [[1, 4, 4], [4, 4, 1], [3, 2, 3]], atol=0.15)
    np.testing.assert_allclose(split.train_features[:, [0, *range(20, 40)]].std(0), 1, atol=0.05)


def test_a_seed_fixes_the_test_waves_whatever_the_training_size():
    small, large, other = waveforms(10, seed=1), waveforms(20, seed=1), waveforms(10, seed=2)
    np.testing.assert_array_equal(small.test_features, large.test_features)
    assert not np.isin(small.test_features, [*other.test_features, *small.train_features]).any()


def test_the_vowel_split_gives_the_published_nearest_neighbour_score(shared):
    split = vowel.vowels(shared / "data" / "vowel" / vowel.FILE_NAME)
    nearest = KNeighborsClassifier(1).fit(split.train_features, split.train_labels)
    assert (nearest.predict(split.test_features) == split.test_labels).sum() == 260


@pytest.mark.parametrize("text", [VOWELS, "\ufeff\r\n" + VOWELS.replace(" ", ", ")])
def test_vowel_files_with_spaces_or_commas(tmp_path, text):
    (tmp_path / vowel.FILE_NAME).write_text(text, encoding="utf-8")
    split = vowel.vowels(tmp_path)
    assert split.train_features.tolist() == [[-1.5] * 10] and split.test_labels.tolist() == [10]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VOWELS.replace(" 10\n", " 11\n"), "line 2, column 14"),
        (VOWELS.replace("-1.5", "nan", 1), "line 1, column 4"),
        (VOWELS + "1 2 3\n", "line 3: expected 14"),
        (VOWELS.splitlines()[0], "test rows"),
    ],
)
def test_a_faulty_vowel_file_is_named(tmp_path, text, message):
    (tmp_path / "bad").write_text(text)
    with pytest.raises(ns.ValidationError, match=message):
        vowel.vowels(tmp_path / "bad")


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder, and the loopback address that serves it."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder = tmp_path / "site"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def known(shared):
    """The real data, with spaces alone between the numbers as in UCI's file."""
    return (shared / "data" / "vowel" / vowel.FILE_NAME).read_text().replace(",", " ")


def test_the_vowels_are_downloaded_once_and_only_if_they_are_the_known_ones(site, tmp_path, known):
    (folder, address), cache = site, tmp_path / "cache"
    (folder / "portal").write_text("<html>Please log in</html>")
    (folder / "altered").write_text(known.replace("-3.639", "-3.638", 1))
    (folder / "short").write_text("\n".join(known.splitlines()[:-1]))
    for name in ("portal", "absent", "altered", "short"):
        with pytest.raises(ns.ValidationError, match="data=PATH"):
            vowel.download(f"{address}/{name}", cache)
    assert not list(cache.iterdir())
    (folder / "vowels").write_text(known)
    path = vowel.download(f"{address}/vowels", cache)
    (folder / "vowels").unlink()
    assert vowel.download(f"{address}/vowels", cache) == path and path.read_text() == known


def test_a_changed_file_in_the_cache_is_refused(site, tmp_path, known):
    (tmp_path / vowel.FILE_NAME).write_text(known.replace("-3.639", "3.639", 1))
    with pytest.raises(ns.ValidationError, match=r"checksum.*Delete"):
        vowel.download(f"{site[1]}/absent", tmp_path)


@pytest.mark.parametrize("setting", ["samples", "test_samples"])
def test_too_many_waves_are_refused_by_name(setting):
    with pytest.raises(ns.ValidationError, match=f"^{setting} must be at most"):
        waveforms(**{setting: 10**12})


def test_rows_that_no_image_has_are_refused(tmp_path):
    for name in "ab":
        Image.new("L", (128, 130)).save(tmp_path / f"{name}.png")
    with pytest.raises(ns.ValidationError, match="rows=131, but the tallest image has 130"):
        textures(tmp_path, 2, rows=131)


def test_offline_the_error_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ns.ValidationError, match=r"offline.*data=PATH"):
            vowel.download(f"http://127.0.0.1:{closed.getsockname()[1]}/", tmp_path)


@pytest.mark.parametrize(
    ("wavelength", "degrees", "feature"), [(3, 0, 0), (6, 90, 6), (12, 135, 11)]
)
def test_a_grating_excites_its_own_filter(wavelength, degrees, feature):
    down, across = np.indices((128, 128))
    along = down * np.sin(np.radians(degrees)) + across * np.cos(np.radians(degrees))
    centre = region_features(100 + 40 * np.sin(2 * np.pi * along / wavelength), (3, 3))[4]
    assert centre[:16].argmax() == feature
    np.testing.assert_allclose(np.expm1(centre[[feature, 16]]), [20, 100], rtol=0.03)


def test_no_pixel_reaches_both_training_and_test():
    image = np.random.default_rng(0).uniform(0, 255, (128, 150))
    split = sample_images({"whole": image, "left only": image * (np.arange(150) < 100)})
    assert split.train_features.shape == (2 * 768, 17)
    np.testing.assert_array_equal(*np.split(split.train_features, 2))
    assert not split.test_features[split.test_labels == 1].any()


def test_images_are_chosen_by_count_or_name(tmp_path):
    grey = np.random.default_rng(0).integers(256, size=(140, 128), dtype=np.uint8)
    Image.fromarray(grey).save(tmp_path / "b.png")
    Image.fromarray(grey).convert("RGB").save(tmp_path / "C.BMP")
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "a.tif")
    (tmp_path / "notes.txt").write_text("no image")
    split = textures(tmp_path, 3)
    assert split.class_names == ("a", "b", "C")
    for depth_or_colour in np.split(split.train_features, 3):
        np.testing.assert_allclose(depth_or_colour, split.train_features[:768], atol=1e-4)
    cropped = textures(tmp_path, ["c", "a.tif"], rows=128)
    assert cropped.class_names == ("C", "a")
    expected = sample_images({"top": grey[:128]}).train_features
    np.testing.assert_allclose(cropped.train_features[:768], expected, atol=1e-4)
    for classes, message in [(4, "holds 3 images"), (["a", "bb"], "mean 'b'"), (1, "two or more")]:
        with pytest.raises(ns.ValidationError, match=message):
            textures(tmp_path, classes)


def test_a_texture_validation_split_never_sees_the_test_pixels(tmp_path):
    rng = np.random.default_rng(0)
    images, splits = rng.integers(256, size=(2, 128, 192), dtype=np.uint8), []
    for level in (0, 255):
        images[:, :, 128:] = level
        for name, pixels in zip("ab", images, strict=True):
            Image.fromarray(pixels).save(tmp_path / f"{name}.png")
        splits.append(textures(tmp_path, 2, validation=True))
    np.testing.assert_array_equal(splits[0].test_features, splits[1].test_features)
    np.testing.assert_array_equal(splits[0].train_features, splits[1].train_features)

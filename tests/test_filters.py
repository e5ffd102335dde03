import numpy as np
import pytest

import neurosim as ns
from neurosim import filters

Y, X = np.indices((40, 40))


def test_a_bright_spot_drives_on_cells_and_a_dark_one_off_cells():
    spot = (np.hypot(Y - 19.5, X - 19.5) < 3) * 1.0
    cells = filters.centre_surround(spot)
    assert cells.shape == (2, 13, 13)
    assert cells[:, 6, 6].tolist() == [1, 0]
    assert filters.centre_surround(1 - spot) == pytest.approx(cells[::-1])


def test_a_blank_image_drives_nothing():
    assert not filters.centre_surround(np.full((20, 20), 0.7)).any()
    assert not filters.gabor(np.full((20, 20), 0.7)).any()


@pytest.mark.parametrize(("angle", "edge"), list(enumerate([Y > 19, Y > X, X > 19, X + Y > 39])))
def test_each_angle_prefers_its_own_edge(angle, edge):
    simple = filters.gabor(edge)
    assert simple.shape == (20, 20, 2, 4)
    assert simple.max(axis=(0, 1, 2)).argmax() == angle
    assert filters.gabor(~edge) == pytest.approx(simple[:, :, ::-1])
    length = filters.complex_cells(simple)[:, :, 0]
    assert length.max(axis=(0, 1)).argmax() == angle
    assert length.max() > 0.9


def test_end_stops_answer_at_the_ends_of_a_line():
    cells = filters.complex_cells(filters.gabor((abs(Y - 19.5) < 2) & (abs(X - 19.5) < 12)))
    assert cells.shape == (10, 10, 5, 4)
    right, left = cells[:, :, 1:3, 0].max(axis=0).argmax(axis=0)
    assert left <= 2 and right >= 7
    assert not cells[4:6, 4:6, 1:3, 0].any()


def test_an_image_files_bytes_count_as_0_to_1():
    assert filters.gabor(np.uint8(255 * (Y > 19))) == pytest.approx(filters.gabor(Y > 19))


def test_a_view_is_cut_scaled_and_moved():
    rng = np.random.default_rng(0)
    assert filters.random_view(X, rng, (2, 4))[0] == pytest.approx([18, 19, 20, 21])
    assert np.diff(filters.random_view(X, rng, (1, 3), scale=(2, 2))) == pytest.approx(0.5)
    places = [filters.random_view(X, rng, (1, 1), shift=5).item() for _ in range(100)]
    assert (min(places), max(places)) == pytest.approx((14.5, 24.5), abs=0.5)
    turned = filters.random_view(X, rng, (2, 2), turn=90)
    slopes = turned[1, 0] - turned[0, 0], turned[0, 1] - turned[0, 0]
    assert abs(slopes[0]) > 0.01 and np.hypot(*slopes) == pytest.approx(1)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: filters.gabor(np.zeros((9, 9, 3))),
        lambda: filters.gabor(np.full((9, 9), np.nan)),
        lambda: filters.gabor(X > 9, stride=0),
        lambda: filters.gabor(255.0 * (X > 9)),
        lambda: filters.centre_surround(np.zeros((9, 9))),
        lambda: filters.complex_cells(filters.gabor(X > 9, angles=8)),
    ],
)
def test_bad_images_are_refused(attempt):
    with pytest.raises(ns.ValidationError):
        attempt()

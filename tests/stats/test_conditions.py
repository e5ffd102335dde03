import numpy as np
import pandas as pd
import pytest
from scipy import stats

import neurosim as ns

# Subject 0 has most of the trials, and subject 3 never answers a hard one.
TRIALS = pd.DataFrame(
    [
        *[(0, "easy", time) for time in (10, 12, 14, 12, np.nan)],
        *[(0, "hard", 15), (1, "hard", 29), (1, "easy", 20), (2, "easy", 31), (2, "hard", 35)],
        *[(3, "easy", 17), (3, "hard", np.nan)],
    ],
    columns=["seed", "kind", "time"],
)


def test_every_subject_weighs_the_same_and_no_response_is_only_counted():
    easy, hard = ns.stats.means(TRIALS, "time", "kind").itertuples()
    assert (easy.kind, easy.subjects, easy.trials, easy.missing, easy.mean) == ("easy", 4, 7, 1, 20)
    assert (hard.subjects, hard.trials, hard.missing) == (3, 3, 1)
    expected = stats.ttest_1samp([12, 20, 31, 17], 0).confidence_interval()
    assert (easy.low, easy.high) == pytest.approx(expected)


def test_a_contrast_pairs_by_subject_and_agrees_with_scipy():
    shuffled = TRIALS.sample(frac=1, random_state=0)
    (row,) = ns.stats.contrast(shuffled, "time", "kind", "hard", "easy").itertuples()
    test = stats.ttest_rel([15, 29, 35], [12, 20, 31])
    assert (row.subjects, row.unpaired, row.df) == (3, 1, 2)
    assert (row.t, row.p, row.low, row.high) == pytest.approx((*test, *test.confidence_interval()))
    assert (row.difference, row.dz) == pytest.approx((16 / 3, test.statistic / np.sqrt(3)))


def test_differences_that_vary_only_by_rounding_have_no_test():
    table = {"seed": [0, 0, 1, 1, 2, 2], "x": [0.1, 0.2, 0.2, 0.3, 0.7, 0.8], "k": [*"ababab"]}
    (row,) = ns.stats.contrast(pd.DataFrame(table), "x", "k", "b", "a").itertuples()
    assert row.difference == pytest.approx(0.1)
    assert np.isnan([row.t, row.p, row.dz]).all()


def test_unscored_rows_are_left_out_and_a_share_stays_within_bounds():
    table = {"seed": [0, 1, 2, 2], "right": [True, True, False, True], "scored": [1, 1, 1, 0]}
    (row,) = ns.stats.means(pd.DataFrame(table), "right").itertuples()
    assert (row.mean, row.low, row.high) == pytest.approx((2 / 3, 0, 1))


def test_categories_keep_their_order_and_settings_may_mix_text_with_numbers():
    table = TRIALS.assign(kind=pd.Categorical(TRIALS["kind"], ["hard", "unused", "easy"]))
    assert ns.stats.means(table, "time", "kind")["kind"].tolist() == ["hard", "easy"]
    mixed = TRIALS.assign(kind=TRIALS["kind"].map({"easy": "none", "hard": 2}))
    assert ns.stats.contrast(mixed, "time", "kind", 2, "none")["subjects"].item() == 3


def test_a_sweep_is_never_pooled_and_can_be_contrasted():
    @ns.define_experiment(runs=3, sweep={"gain": [1, 3]})
    def timed(seed, gain=1):
        trials = {"kind": ["a", "b"], "time": [gain * seed, 10]}
        return ns.Result({"score": gain + seed * gain}, trials=trials)

    results = timed.run(workers=1)
    table = ns.stats.means(results, "time", "kind", where="kind == 'a'")
    assert table[["gain", "mean"]].to_numpy().tolist() == [[1, 1], [3, 3]]
    assert ns.stats.contrast(results, "time", "gain", 3, 1, "kind")["difference"].tolist() == [2, 0]
    assert ns.stats.contrast(results, "score", "gain", 3, 1)["difference"].item() == 4


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        (TRIALS, {"measure": "tine"}, "Did you mean 'time'"),
        (TRIALS, {"measure": "kind", "by": ()}, "must hold numbers"),
        (TRIALS, {"subject": "person"}, "no column 'person'"),
        (TRIALS, {"by": "seed"}, "two columns 'seed'"),
        (TRIALS, {"where": "tine > 1"}, "Cannot select.*tine"),
        (TRIALS, {"where": "time"}, "must be a test"),
        (TRIALS, {"where": "time > 99"}, "no scored row where"),
        (TRIALS.assign(kind=[None, *TRIALS["kind"][1:]]), {}, "Some rows have no kind"),
        (TRIALS.fillna(np.inf), {}, "infinite"),
        ([1, 2], {}, "results or a DataFrame"),
    ],
)
def test_bad_input_is_refused(table, arguments, message):
    with pytest.raises(ns.ValidationError, match=message):
        ns.stats.means(table, **{"measure": "time", "by": "kind"} | arguments)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        (["Hard", "easy"], "No row has the kind 'Hard'"),
        (["easy", "easy"], "two different"),
        (["easy", "hard", "kind"], "out of `by`"),
    ],
)
def test_a_bad_contrast_is_refused(rest, message):
    with pytest.raises(ns.ValidationError, match=message):
        ns.stats.contrast(TRIALS, "time", "kind", *rest)

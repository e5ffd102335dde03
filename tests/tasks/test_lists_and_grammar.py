"""The AB-AC lists and the Reber grammar."""

import re

import numpy as np
import pytest

from neurosim.tasks.grammar import predicts_legally, reber_letters
from neurosim.tasks.paired_associates import ab_ac_items, recalled


def test_ab_and_ac_share_their_cues_and_each_list_has_its_context():
    rng, within, between = np.random.default_rng(0), [], []
    for _ in range(30):
        trials = ab_ac_items(rng)
        items = trials["Item"].reshape(3, 10, 12, 12)
        assert (items.sum(axis=-1) == 3).all()
        assert (items[0, :, :3] == items[1, :, :3]).all()
        assert (trials["Probe"].reshape(30, 12, 12).sum(axis=(0, 2)) == 0).nonzero()[
            0
        ].tolist() == [3, 4, 5]
        within.append(np.mean(items[0, :5, 6:] * items[0, 5:, 6:]) * 12)
        between.append(np.mean(items[0, :, 6:] * items[1, :, 6:]) * 12)
    assert (np.mean(within), np.mean(between)) == pytest.approx((1.7, 0.6), abs=0.08)


def test_recall_needs_the_missing_units_and_few_others():
    trials = ab_ac_items(np.random.default_rng(0), items=1)
    item, probe = trials["Item"], trials["Probe"]
    verdicts = [recalled(each, item, probe).tolist() for each in (item, probe, np.ones_like(item))]
    assert verdicts == [[True] * 3, [False] * 3, [False] * 3]


def test_letters_follow_the_grammar_and_a_prediction_must_be_legal():
    trials = reber_letters(np.random.default_rng(0), 500)
    *words, _ = "".join(trials["letter"]).split("E")
    onward = "T*V(PXT*V)*(V|PS)"
    assert len(words) > 30
    assert all(re.fullmatch(f"B(TS*X(S|X{onward})|P{onward})", word) for word in words)
    assert predicts_legally(trials["Input"], trials["Legal"]).all()
    assert not any(
        predicts_legally(np.full((500, 7), x), trials["Legal"]).any() for x in (0.3, 0.6)
    )

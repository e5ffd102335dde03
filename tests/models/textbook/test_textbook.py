"""Each model shows its exercise's effect, and draws its figure."""

from importlib.metadata import entry_points

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from places import ROOT

import neurosim as ns

MODELS = {e.name[4:]: e for e in entry_points(group="neurosim.experiments") if e.name[:4] == "ccn-"}


@pytest.fixture
def run(request):
    """Return a run's measures. A test's first run also draws its figures."""
    drawn = []

    def run(name, seed=0, **settings):
        experiment = MODELS[name].load()
        if "data" in experiment.settings:
            settings.setdefault("data", request.getfixturevalue("shared") / "data" / "textbook")
        result = experiment(seed, **settings)
        if not drawn:
            drawn.extend(result.showcase().values())
            assert drawn and all(isinstance(figure, Figure) for figure in drawn)
        return result.measures

    yield run
    pyplot.close("all")


def test_all_26_have_a_row_in_the_docs():
    page = (ROOT / "docs" / "textbook.md").read_text("utf-8")
    assert len(MODELS) == 26
    assert [name for name in MODELS if f"| `ccn-{name}`" not in page] == []


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ns.ValidationError, match=r"no faces\.wts"):
        MODELS["faces"].load()(data=tmp_path)


def test_a_neuron_fires_above_the_threshold_of_the_equation_and_tires(run):
    usual, untiring = run("neuron"), run("neuron", adaptation=False)
    assert usual["threshold"] == pytest.approx(0.12)
    assert run("neuron", leak=0.5)["threshold"] == pytest.approx(0.2)
    assert usual["rate_match"] > 0.95
    assert usual["spikes"] < untiring["spikes"]


def test_a_detector_is_choosier_with_more_leak(run):
    assert run("detector") == {"digits_detected": 1, "best_digit": 8}
    assert run("detector", leak=1.5)["digits_detected"] > 3


def test_faces_are_named_and_imagined(run):
    assert run("faces") == {"first_face_right": True, "faces_right": 1, "imagined": 1}


def test_a_large_cat_has_less_harmony(run):
    measures = run("cats-dogs")
    assert measures["harmony_large_cat"] < 0.8 * measures["harmony_cat"]


def test_noise_picks_a_cube_and_adaptation_reverses_it(run):
    noisy = run("necker-cube")
    assert noisy["decided"] > 0.95
    assert 0.35 < noisy["first_cube"] < 0.65
    assert 2 <= noisy["reversals"] <= 5
    assert run("necker-cube", noise=0.0)["decided"] == 0


def test_interneurons_hold_activity_down(run):
    assert 0.1 < run("inhib")["activity"] < 0.2
    assert run("inhib", hidden_gbar_i=0.2)["activity"] > 0.3


def test_single_lines_get_their_own_codes(run):
    assert run("self-org")["unique_lines"] == 10
    assert run("self-org", epochs=1)["unique_lines"] < 8


def test_each_rule_solves_the_problems_that_the_book_says(run):
    solved = [
        [run("pat-assoc", task=task, learning=rule)["converged"] for rule in ("hebbian", "error")]
        for task in ("easy", "hard", "impossible")
    ]
    assert solved == [[True, True], [False, True], [False, False]]


def test_a_hidden_layer_solves_the_impossible_problem(run):
    assert run("err-driven-hidden")["converged"]


def test_family_trees_need_error_driven_learning(run):
    assert run("family-trees", max_epochs=50)["converged"]
    assert run("family-trees", max_epochs=50, learning="hebbian")["accuracy"] < 0.5


def test_pairs_of_lines_need_error_driven_learning(run):
    assert run("hebberr-combo", learning="error")["train_accuracy"] == 1
    assert run("hebberr-combo", learning="hebbian")["train_accuracy"] < 0.5


def test_lateral_excitation_makes_a_map(run):
    strong, weak = (run("v1rf", lateral=share, epochs=25) for share in (0.2, 0.05))
    assert strong["neighbour_likeness"] > weak["neighbour_likeness"] + 0.3


def test_objects_are_known_in_new_views(run):
    measures = run("objrec", epochs=15, tests=5)
    assert measures["old_error"] < 0.4
    assert measures["new_error_before"] == 1
    assert measures["new_error_after"] < 0.5


def test_cues_draw_attention_and_a_lesion_keeps_it_there(run):
    intact, half, full = (run("attn", lesion=lesion) for lesion in ("none", "half", "full"))
    assert intact["valid"] < intact["neutral"] < intact["invalid"] < half["invalid"]
    assert (full["valid"], full["invalid"]) == (pytest.approx(intact["valid"], abs=3), 220)


def test_cortex_loses_the_first_list(run):
    measures = run("abac")
    assert (measures["ab_before"], measures["ac_recall"]) == (1, 1)
    assert measures["ab_recall"] <= 0.2


def test_the_hippocampus_separates_the_lists_and_keeps_more(run):
    measures = run("hip")
    assert (measures["ac_recall"], measures["lure_recall"]) == (1, 0)
    assert measures["ab_recall"] >= measures["cortex_ab_recall"] + 0.3
    assert measures["overlap_DG"] < measures["overlap_ECin"]


def test_weights_and_lingering_activity_both_prime(run):
    measures = run("priming")
    assert measures["after_b"] + 0.2 < measures["before"] < measures["after_a"] - 0.2
    assert measures["decay_0.98"] > measures["decay_0.99"] == measures["decay_1"]


def test_the_gate_passes_good_actions_unless_bursts_are_weak(run):
    assert run("bg") == {"good_passed": 1, "bad_passed": 0}
    assert run("bg", burst=0.2)["good_passed"] < 1
    assert run("bg", dip=0.2)["bad_passed"] > 0


def test_dopamine_moves_to_the_cue(run):
    assert run("rl") == pytest.approx({"first_burst": 15, "last_burst": 10, "omission": -1}, 0.01)


def test_words_slow_naming_the_more_with_a_weak_pfc(run):
    intact = run("stroop")
    assert intact["conflict_ratio"] == pytest.approx(1.4, abs=0.05)
    assert intact["reading_ratio"] < 1.1
    assert intact["accuracy"] == 1
    assert 1.55 < run("stroop", pfc=0.25)["conflict_ratio"] < 1.75


def test_the_a_not_b_error_goes_with_age_or_a_short_delay(run):
    ages = [tuple(run("a-not-b", recurrence=weight).values()) for weight in (0.4, 0.62, 0.7)]
    assert ages == [(False, False), (False, True), (True, True)]
    assert run("a-not-b", delay=1)["reaches_b"]


def test_gating_is_learned_from_dopamine(run):
    assert np.mean([run("sir", seed)["converged"] for seed in range(3)]) > 0.5
    assert not run("sir", burst=0.0, dip=0.0)["converged"]


def test_each_lost_path_gives_its_own_dyslexia(run):
    assert run("dyslexia")["errors"] <= 1
    surface, deep = (run("dyslexia", lesion=path) for path in ("semantic", "direct"))
    assert surface["errors"] == surface["visual"] >= 5
    assert surface["semantic"] == 0
    assert deep["semantic"] >= 5


def test_reading_is_learned_with_each_layer_in_turn_as_the_input(run):
    assert run("dyslexia", epochs=60)["errors"] < 10 < run("dyslexia", epochs=1)["errors"]


def test_new_words_are_read_by_the_rules_of_old_ones(run):
    measures = run("ss")
    assert measures["real_words"] == 1
    assert min(measures["glushko_regular"], measures["taraban"]) > 0.9


def test_word_meanings_pass_the_quiz(run):
    assert run("sem", epochs=2)["quiz"] >= 0.6


def test_questions_on_sentences_come_to_be_answered(run):
    first, later = (run("sg", epochs=epochs)["filler_error"] for epochs in (1, 30))
    assert later < first - 0.25

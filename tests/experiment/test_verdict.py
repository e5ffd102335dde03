import pytest

import neurosim as ns


def scores(seed, gain=1):
    """With three seeds the mean is 11, and the interval 8.5 to 13.5."""
    return {"score": gain * (10 + seed)}


def run(runs=3, settings=None, **options):
    return ns.Experiment(scores, source="X", **options).run(runs, settings=settings, workers=1)


@pytest.mark.parametrize(
    ("runs", "figure", "margin", "outcome", "verdict"),
    [
        (3, 13.4, 0, "matches", "Matches X"),
        (3, 13.6, 0, "lower", "Does not match X"),
        (3, 8.4, 0, "higher", "Does not match X"),
        (3, 14, 3, "matches", "Matches X"),
        (1, 11, 0, "untested", "These runs cannot be judged"),
        (1, 11, 0.5, "lower", "Does not match X"),
    ],
)
def test_a_figure_matches_within_the_interval_or_tolerance(runs, figure, margin, outcome, verdict):
    results = run(runs, published={"score": figure}, tolerance={"score": margin})
    assert [check.outcome for check in results.checks] == [outcome]
    assert results.verdict.startswith(verdict) and verdict in repr(results)


def test_claims_hold_fail_or_go_untested(caplog):
    claims = {
        "holds": lambda results: results.estimate("score", gain=2).mean == 22,
        "fails": lambda results: results.estimate("score", gain=1).low > 9,
        "not run": lambda results: results.estimate("score", gain=3).mean > 0,
        "ambiguous": lambda results: results.estimate("score").mean > 0,
        "not a flag": lambda results: results.runs["score"] > 0,
    }
    results = run(settings={"gain": [1, 2]}, claims=claims)
    assert [check.outcome for check in results.checks] == ["holds", "fails", *["untested"] * 3]
    assert results.checks[2].detail == "No run has gain=3."
    assert results.verdict == (
        "Partly matches X: 1 of 2 comparisons agree, and 3 more could not be made."
    )
    assert "'not a flag' could not be tested" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"claims": {"It works.": True}}, "must be a function"),
        ({"figures": {}}, "must be a function"),
        ({"glossary": {"gain": 1}}, "meaning must be of type str"),
        ({"published": {"score": 1}, "tolerance": {"scor": 1}}, "Did you mean 'score'"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(ns.ValidationError, match=message):
        ns.Experiment(scores, **options)


def test_figures_that_fail_leave_the_tables(tmp_path):
    with pytest.raises(ns.SimulationError, match=r"`figures` failed.*'mine' must be of type"):
        ns.Experiment(scores, figures=lambda results: {"mine": 1}).run(2, out=tmp_path, workers=1)
    assert len(ns.open_results(tmp_path).runs) == 2

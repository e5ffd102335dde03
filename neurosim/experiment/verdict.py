"""Whether an experiment's results match the paper: its figures, and its findings in words."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from neurosim.errors import NeurosimError
from neurosim.experiment.outcome import describe
from neurosim.experiment.settings import as_text
from neurosim.experiment.summary import Conditions, Estimate

logger = logging.getLogger("neurosim")

ROUNDING = 1e-6
"""Relative to a figure. Measures are often means of 32-bit floats."""


class Check(NamedTuple):
    """One published figure or finding, against ours."""

    about: str
    """The measure, or the finding."""
    condition: str
    outcome: str
    """A figure's is matches, higher, lower or untested. A finding's is holds, fails or untested."""
    detail: str


def check_figures(conditions: Conditions, tolerance: Mapping[str, float]) -> list[Check]:
    return [
        Check(
            row.measure,
            ", ".join(f"{key}={as_text(value)}" for key, value in cells.items()),
            *_compare(row, tolerance.get(row.measure, 0)),
        )
        for cells, estimates in conditions
        for row in estimates
        if not math.isnan(row.published)
    ]


def _compare(row: Estimate, tolerance: float) -> tuple[str, str]:
    if math.isnan(row.mean):
        return "untested", "no run measured it"
    detail, slack = f"{row.mean:.4g} against {row.published:g}", ROUNDING * abs(row.published)
    if abs(row.mean - row.published) <= tolerance + slack:
        return "matches", detail
    if math.isnan(row.low) and not tolerance:
        return "untested", f"{detail}, with no interval to judge by"
    if row.low - slack <= row.published <= row.high + slack:
        return "matches", detail
    return "higher" if row.mean > row.published else "lower", detail


def check_claims(
    claims: Mapping[str, Callable[[Any], bool | None]], results: Any, is_altered: bool
) -> list[Check]:
    if is_altered:
        return [Check(claim, "", "untested", "a network parameter was changed") for claim in claims]
    return [Check(claim, "", *_test(claim, test, results)) for claim, test in claims.items()]


def _test(claim: str, test: Callable[[Any], bool | None], results: Any) -> tuple[str, str]:
    """A test that breaks must not cost the user the tables."""
    try:
        holds = test(results)
        if not isinstance(holds, bool | np.bool_ | None):
            raise TypeError(f"a claim gives True, False or None, not a {type(holds).__name__}")
    except NeurosimError as error:  # as when its conditions were not run
        return "untested", str(error)
    except Exception as error:
        logger.warning("The claim %r could not be tested: %s", claim, describe(error))
        return "untested", f"{type(error).__name__}: {error}"
    if holds is None:
        return "untested", "it does not apply to these runs"
    return "holds" if holds else "fails", ""


def verdict(checks: Sequence[Check], source: str) -> str:
    """Sum the checks up in a sentence."""
    source = source or "the published result"
    tested = [check for check in checks if check.outcome != "untested"]
    if not checks:
        return "There is no published result to compare these runs with."
    if not tested:
        return f"These runs cannot be judged against {source}."
    agreeing = sum(check.outcome in ("matches", "holds") for check in tested)
    start = {0: "Does not match", len(tested): "Matches"}.get(agreeing, "Partly matches")
    rest = f", and {len(checks) - len(tested)} more could not be made" * (len(tested) < len(checks))
    if len(tested) == 1:
        return f"{start} {source} in the one comparison{rest}."
    return f"{start} {source}: {agreeing} of {len(tested)} comparisons agree{rest}."

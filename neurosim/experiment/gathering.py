"""Gathers the outcomes of a plan's runs into its results."""

from __future__ import annotations

import functools
import itertools
import logging
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from neurosim.experiment.outcome import Outcome
from neurosim.experiment.plan import Job, Plan, versions
from neurosim.experiment.results import Results
from neurosim.experiment.summary import apparent_ranges, capped_ranges, summarise
from neurosim.experiment.verdict import check_claims, check_figures

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger("neurosim")


def gather(plan: Plan, outcomes: Mapping[Job, Outcome]) -> Results:
    experiment, ordered = plan.experiment, {job: outcomes[job] for job in plan.jobs}
    apparent, conditions = apparent_ranges(list(ordered.values())), []
    for condition, jobs in itertools.groupby(plan.jobs, lambda job: job.condition):
        cells, runs = condition.cells, [outcomes[job] for job in jobs]
        ranges = apparent | capped_ranges(runs, cells) | experiment.ranges
        estimates = list(summarise(runs, plan.published(condition), ranges))
        conditions.append(({key: cells[key] for key in plan.swept}, estimates))
    facts = {
        **{key: getattr(experiment, key) for key in ("name", "description", "source", "glossary")},
        **{key: getattr(plan, key) for key in ("command", "swept", "settings", "seeds")},
        "versions": versions(),
        "failures": {plan.label(job): run.failure for job, run in ordered.items() if run.failure},
    }
    results = Results(facts, conditions, functools.partial(_table, ordered))
    results.checks = check_figures(conditions, experiment.tolerance)
    is_altered = any(condition.has_overrides for condition in plan.conditions)
    results.checks += check_claims(experiment.claims, results, is_altered)
    for key in plan.swept:
        if _changes_nothing(key, ordered, experiment.unrepeatable):
            logger.warning(
                "Each seed gave the very same run whatever %s was. Check that the model uses it, "
                "and that no switch or other setting takes its place.",
                key,
            )
    return results


def _changes_nothing(key: str, outcomes: Mapping[Job, Outcome], excepted: Collection[str]) -> bool:
    """A log or a table of trials is the evidence: a few measures may well agree by chance."""
    firsts: dict[str, Outcome] = {}
    is_compared = False
    for job, run in outcomes.items():
        first = firsts.setdefault(repr([job.seed, job.condition.cells | {key: None}]), run)
        if first is not run:
            if run.difference(first, excepted):
                return False
            is_compared |= bool(run.log or run.trials)
    return is_compared


def _table(outcomes: Mapping[Job, Outcome], name: str) -> pd.DataFrame:
    import pandas as pd

    runs, keys = outcomes.values(), [job.condition.cells | {"seed": job.seed} for job in outcomes]
    if name == "runs":
        table = pd.DataFrame([key | run.measures for key, run in zip(keys, runs, strict=True)])
        return table.assign(
            failed=[bool(run.failure) for run in runs], failure=[run.failure for run in runs]
        )
    counter = name.removesuffix("s")
    parts = [run.log if name == "epochs" else run.trials for run in runs]
    names = [*keys[0], counter, *itertools.chain(*parts)]
    columns: dict[str, list[Any]] = {name: [] for name in names}
    for key, part in zip(keys, parts, strict=True):
        for head, column in columns.items():
            column += part.get(head) or [key.get(head)] * len(part.get(counter, ()))
    return pd.DataFrame(columns)

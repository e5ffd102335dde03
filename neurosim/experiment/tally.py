"""Takes in runs as they end, and stops an experiment at a fault that its runs share."""

import collections
import logging

from neurosim.errors import ValidationError
from neurosim.experiment.outcome import Outcome
from neurosim.experiment.plan import Condition, Job, Plan
from neurosim.experiment.reporting import best_to_show
from neurosim.experiment.settings import as_text

logger = logging.getLogger("neurosim")


class Tally:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.outcomes: dict[Job, Outcome] = {}
        self._runs = collections.Counter(job.condition for job in plan.jobs)
        self._working: set[Condition] = set()
        self._refusals: dict[tuple[Condition, str], Job] = {}
        self._announced: set[str] = set()
        self._showable: dict[Job, Outcome] = {}

    def add(self, job: Job, outcome: Outcome) -> None:
        if not outcome.failure:
            _require_own_names(job, outcome)
            self._working.add(job.condition)
        elif outcome.is_refusal and self._plan.given and job.condition not in self._working:
            self._note_refusal(job, outcome.failure)
        else:
            self._announce(job, outcome.failure)
        self.outcomes[job] = outcome
        # A showcase holds on to its whole simulator, so keep only the one that may be used.
        self._showable[job] = outcome
        for other in self._showable.keys() - {best_to_show(self._showable)}:
            self._showable.pop(other).showcase = None

    def _note_refusal(self, job: Job, reason: str) -> None:
        """What a second seed is refused too lies in the settings."""
        condition = job.condition
        if (condition, reason) in self._refusals or self._runs[condition] == 1:
            given = [key for key in condition.choices if key in self._plan.given]
            settings = " ".join(f"{key}={as_text(condition.values[key])}" for key in given)
            raise ValidationError(f"Cannot run {settings or self._plan.experiment.name}: {reason}")
        self._refusals[condition, reason] = job

    def close(self) -> None:
        for (_, reason), job in self._refusals.items():
            self._announce(job, reason)

    def _announce(self, job: Job, reason: str) -> None:
        if reason not in self._announced:
            self._announced.add(reason)
            logger.warning("A run failed (%s): %s", self._plan.label(job), reason)


def _require_own_names(job: Job, outcome: Outcome) -> None:
    taken = job.condition.cells | {"seed": job.seed, "failed": False, "failure": ""}
    columns = [(name, [value]) for name, value in outcome.measures.items()]
    columns += [*outcome.log.items(), *outcome.trials.items()]
    if clashes := [k for k, values in columns if k in taken and any(v != taken[k] for v in values)]:
        raise ValidationError(
            f"A run gives {clashes[0]!r}, but the tables already have a column of that name, for "
            "a setting, the seed or failures. Rename one of the two."
        )

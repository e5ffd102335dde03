"""An experiment's definition: a function of a seed and settings, and how it is usually run."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neurosim.describe.parameters import checked
from neurosim.errors import UnknownNameError, ValidationError
from neurosim.experiment.result import Result
from neurosim.experiment.settings import as_text, declared_settings

if TYPE_CHECKING:
    from neurosim.experiment.results import Results

Figures = Mapping[str, float]
OfSettings = Callable[[dict[str, Any]], Mapping[str, Any]]


class Experiment:
    """A function `run(seed, **settings)` that returns a `Result`, or just a dict of measures.

    Args:
        function: Its keywords, with their types and defaults, are the settings. Its docstring
            describes the experiment, and opens the report.
        name: By default, the function's.
        runs: The usual number of runs per condition, or a function of the settings that gives it.
        sweep: The values of the settings that are swept unless the user sets them.
        published: Figures to show beside ours, by measure, or a function of the settings that
            gives them. The key "epochs if converged" is the mean over converged runs only.
        source: Whose figures those are.
        tolerance: By measure, how far ours may lie from a published figure and still match it.
            Otherwise the figure must lie within our 95% interval.
        claims: The source's findings in words, each with a function of the `Results` that tells
            whether it holds, or gives None if it does not apply.
        glossary: What the report's measures, settings and other terms mean, for a newcomer.
        figures: A function of the `Results` that gives matplotlib figures for the report, by name.
        implied: A function of the settings that gives a value to some of those that are None.
        ignored: A function of the settings that gives those which have no effect, each with what
            it needs, as in `{"stripes": "needs memory=true"}`.
        ranges: The lowest and highest possible value of measures, which bound their intervals.
        unrepeatable: The measures and columns that the seed does not fix, such as the time taken.
    """

    def __init__(
        self,
        function: Callable[..., Result | Mapping[str, Any]],
        *,
        name: str | None = None,
        runs: int | Callable[[dict[str, Any]], int] = 10,
        sweep: Mapping[str, Sequence[Any]] | None = None,
        published: Figures | Callable[[dict[str, Any]], Figures] | None = None,
        source: str = "",
        tolerance: Figures | None = None,
        claims: Mapping[str, Callable[[Results], bool | None]] | None = None,
        glossary: Mapping[str, str] | None = None,
        figures: Callable[[Results], Mapping[str, Any]] | None = None,
        implied: OfSettings | None = None,
        ignored: OfSettings | None = None,
        ranges: Mapping[str, tuple[float, float]] | None = None,
        unrepeatable: Sequence[str] = (),
    ) -> None:
        if not inspect.isfunction(function):
            raise ValidationError(
                f"An experiment is made from a plain function, not from {function!r}. "
                "Give the options by keyword, as in @define_experiment(name='recall', runs=10)."
            )
        self.function = function
        self.name = name or function.__name__
        self.description = inspect.getdoc(function) or ""
        self.settings = declared_settings(function)
        self.runs = runs
        self.sweep = dict(sweep or {})
        self.published = published or {}
        self.source = source
        self.tolerance = checked(tolerance or {}, dict[str, float], "tolerance", low=0)
        if not callable(published) and (unknown := self.tolerance.keys() - (published or {})):
            raise UnknownNameError("No figure is published for", min(unknown), published or {})
        self.claims = checked(claims or {}, dict[str, Any], "claims")
        self.glossary = checked(glossary or {}, dict[str, str], "glossary")
        for text in [*self.claims, *self.glossary, *self.glossary.values()]:
            checked(text, str, "Each claim, term and meaning")
        self.figures = figures
        for given in [*self.claims.values(), *([] if figures is None else [figures])]:
            if not callable(given):
                raise ValidationError(
                    f"`figures` and each claim must be a function of the results, not {given!r}."
                )
        self._implied, self._ignored = implied, ignored
        self.ranges = dict(ranges or {})
        self.unrepeatable = checked(unrepeatable, tuple[str, ...], "unrepeatable")

    def __call__(self, seed: int = 0, **settings: Any) -> Result:
        """Make one run, here and now."""
        complete = self.complete(settings)
        for name, reason in self.ignored(complete).items():
            if name in settings:
                self.require_default(name, complete[name], reason)
        outcome = self.function(seed=seed, **complete)
        return outcome if isinstance(outcome, Result) else Result(outcome)

    def complete(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return every setting's checked value."""
        if unknown := [name for name in given if name not in self.settings]:
            raise UnknownNameError(f"{self.name} has no setting", unknown[0], self.settings)
        if missing := [s for name, s in self.settings.items() if s.required and name not in given]:
            raise ValidationError(
                f"{self.name} needs a value for {missing[0].name}: --set {missing[0]}"
            )
        values = {
            name: setting.accept(given.get(name, setting.default))
            for name, setting in self.settings.items()
        }
        implied = self._ask(self._implied, values)
        return values | {name: value for name, value in implied.items() if values[name] is None}

    def ignored(self, settings: Mapping[str, Any]) -> Mapping[str, str]:
        """Return the settings that have no effect beside the others, each with what it needs."""
        return self._ask(self._ignored, settings)

    def _ask(self, rule: OfSettings | None, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        answer = rule(dict(settings)) if rule else {}
        if unknown := [name for name in answer if name not in self.settings]:
            raise UnknownNameError(f"{self.name} has no setting", unknown[0], self.settings)
        return answer

    def require_default(self, name: str, value: Any, reason: str) -> None:
        """Refuse a value that was chosen for a setting which is ignored."""
        if as_text(value) != as_text(self.settings[name].default):
            raise ValidationError(f"The setting {name} {reason}, or else it has no effect.")

    def run(
        self,
        runs: int | None = None,
        *,
        seed: int | None = None,
        settings: Mapping[str, Any] | str | Path | None = None,
        workers: int | None = None,
        cluster: str | None = None,
        out: str | Path | None = None,
        report: bool = True,
    ) -> Results:
        """Run every condition with the seeds `seed`, `seed + 1` and so on.

        Args:
            runs: The number of runs per condition.
            seed: The first run's seed. By default, 0.
            settings: Values by setting or by a network parameter's address, or a TOML file of
                them. A list is swept, and several lists are swept in every combination.
            workers: How many runs to make at a time. By default, one per core.
            cluster: The address of a Dask scheduler, to run there instead.
            out: A folder for the tables and the report. The runs that it holds are not repeated.
            report: Whether `out` also gets the figures and the page.
        """
        from neurosim.experiment.plan import Plan
        from neurosim.experiment.runner import carry_out

        plan = Plan(self, settings or {}, runs, seed)
        folders = [] if out is None else [Path(out)]
        return carry_out(plan, folders, workers=workers, cluster=cluster, report=report)

    def __repr__(self) -> str:
        return f"<Experiment {' '.join([self.name, *map(str, self.settings.values())])}>"


def define_experiment(function: Any = None, /, **options: Any) -> Any:
    """Turn a function into an `Experiment`. Use it as a decorator, bare or with the options."""
    if function is None:
        return functools.partial(Experiment, **options)
    return Experiment(function, **options)

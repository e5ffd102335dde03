"""Describes a session as the JSON that the page draws."""

import math
from typing import Any

import numpy as np

from neurosim.describe.parameters import Parameters, param
from neurosim.live.session import Session
from neurosim.view.content import page_content

MOST_CHOICES = 1000


class Look(Parameters):
    """What one page is looking at. Several pages may look at one session."""

    variable: str = ""
    """The one that colours the layers."""
    layer: str = ""
    """That of the selected unit, if there is one."""
    unit: int = param(0, low=0)
    """The selected unit."""
    measure: str = ""
    """The one that the learning curve shows."""
    search: str = ""
    """Words that the listed parameters must have."""
    drawn: str = ""
    """The `version` of the layers and the timeline that the page has already."""


def variable_for(session: Session, look: Look) -> str:
    known = session.history.variables
    return look.variable if look.variable in known else next(iter(known), "")


def frame(session: Session, look: Look) -> dict[str, Any]:
    sim, stepper, changes = session.sim, session.stepper, session.changes
    variable = variable_for(session, look)
    version = repr((session.revision, sim.trial, sim.cycle, variable, look.layer, look.unit))
    return {
        "version": version,
        "content": None if version == look.drawn else _content(session, look, variable),
        "variables": session.history.variables,
        "variable": variable,
        "running": session.run is not None,
        "status": _status(session),
        "seed": sim.seed,
        "learn": stepper.learn,
        "tasks": list(stepper.tasks),
        "task": stepper.task,
        "choices": _choices(session),
        "own": stepper.own and stepper.own[1],
        "parts": [
            [part.name, kind]
            for kind in ("signal", "layer", "projection")
            for part in getattr(sim.network, f"{kind}s")
        ],
        "marks": _marks(session),
        "curves": session.curves.described(look.measure),
        "scores": [
            [number, label, [[k, v if math.isfinite(v) else None] for k, v in scores.items()]]
            for number, label, scores in stepper.scores
        ],
        "parameters": session.parameters.rows(sim.network, look.search, changes.waiting),
        "changes": [[key, change.summary] for key, change in changes.made.items()],
        "python": changes.as_python(),
    }


def _content(session: Session, look: Look, variable: str) -> dict[str, Any]:
    data = session.history.data(variable)
    if look.layer:
        data = session.history.with_weights_of(data, look.layer, look.unit)
    content = page_content({"live": data})
    (capture,) = content["captures"]
    first = int(data["trial"].values[0])
    for trial in capture["trials"]:
        trial["number"] += first
    return content


def _status(session: Session) -> str:
    sim, stepper = session.sim, session.stepper
    words = [f"Epoch {sim.epoch:,}", f"{sim.trial:,} trial{'s' * (sim.trial != 1)}"]
    if stepper.in_trial:
        words.append(f"the next is at cycle {sim.cycle}")
    if stepper.own:
        words.append("own input, with no learning")
    elif stepper.converged and stepper.learn:
        words.append("learned")
    return " · ".join(words)


def _choices(session: Session) -> list[str]:
    labels = session.stepper.choices().labels[:MOST_CHOICES] if session.stepper.tasks else ()
    return [str(label) or f"row {row + 1}" for row, label in enumerate(labels)]


def _marks(session: Session) -> list[tuple[str, str, list[int]]]:
    """Return the lesioned, clamped and drawn units of each layer."""
    built, own = session.sim.built, session.stepper.own
    marks = [(layer, "lesioned", dead) for layer, dead in built.interventions.dead.items()]
    for address, levels in built.interventions.held.items():
        if layer := built.state.catalogue.find(address).layer:
            marks.append((layer.name, "clamped", ~np.isnan(levels)))
    marks += [(name, "drawn", pattern) for name, pattern in (own[0] if own else {}).items()]
    return [(layer, kind, np.flatnonzero(units).tolist()) for layer, kind, units in marks]

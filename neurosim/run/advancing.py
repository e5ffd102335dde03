"""Stages trials in a built network, and has its loop run them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neurosim.assemble.state import (
    CYCLE,
    EPOCH,
    IN_TRIAL,
    LEARNING,
    PHASE,
    PHASE_CYCLE,
    ROW,
    TRIAL,
    State,
    is_checked,
)
from neurosim.describe.parameters import checked
from neurosim.describe.parts import WHOLE_TRIAL
from neurosim.errors import SimulationError, ValidationError
from neurosim.run import loop
from neurosim.run.built import BuiltNetwork


def prepare(built: BuiltNetwork, learn: bool) -> None:
    """Get ready to start a trial."""
    state = built.refresh()
    if state.clock[IN_TRIAL]:
        raise SimulationError(
            f"Trial {state.clock[TRIAL]} is under way. End it with finish_trial() or "
            "reset_activity() before you start another."
        )
    state.clock[LEARNING] = learn if isinstance(learn, bool) else checked(learn, bool, "learn")
    if state.growing and (state.live >= state.room).any():
        built.make_room()


def rest(built: BuiltNetwork) -> None:
    """Drop any trial under way, and return all that is not learned to its first value."""
    built.state.clock[IN_TRIAL] = 0
    state = built.refresh()
    state.rest(state.catalogue.entries.values())
    built.interventions.impose(state, state.catalogue.entries.values())


def stage_one(built: BuiltNetwork, patterns: Mapping[str, Any]) -> None:
    if not isinstance(patterns, Mapping):
        raise ValidationError(
            "Give patterns by the name of their layer, as in {'Input': pattern}, "
            f"not as a {type(patterns).__name__}."
        )
    built.program.staging.load_one(patterns)
    built.state.clock[ROW] = 0


def last_cut(built: BuiltNetwork) -> int:
    """Return the last phase that gets no more cycles if the trial under way is ended now."""
    network, clock = built.state.network, built.state.clock
    spared = network.last_ended(WHOLE_TRIAL, bool(clock[LEARNING])) + 1
    has_begun = (clock[PHASE], clock[PHASE_CYCLE]) > (spared, 0)
    return len(network.schedule) - 1 if has_begun else spared - 1


def advance_one(
    built: BuiltNetwork, label: str, cycles: int = -1, phases: int = -1, ended: int = -1
) -> None:
    for recording in built.recordings:
        recording.make_room()
    advance(built, 1, [label], cycles, phases, ended)


def advance(built: BuiltNetwork, rows: int, labels: Any, *limits: int) -> None:
    """Run staged trials, within the limits that `Loop.run` takes."""
    built.hooks.tick()
    program, clock = built.program, built.state.clock
    clock[ROW] = 0
    try:
        outcome = program.jobs.during(program.loop.run, rows, *limits)
    finally:
        for recording in built.recordings:
            recording.label_new_rows(labels)
    if outcome == loop.OUT_OF_ROOM:
        built.make_room()
    elif outcome != loop.DONE:
        where = f"in trial {clock[TRIAL]} (epoch {clock[EPOCH]}), counting from 0"
        if outcome == loop.FAILED:
            raise program.loop.failure(f" {where}")
        raise _not_finite(built.state, where)
    elif not program.is_fused:
        program.note_cycles(clock.item(ROW) * clock.item(CYCLE))


def _not_finite(state: State, where: str) -> SimulationError:
    faulty = [
        state.catalogue.short_address(entry)
        for entry in state.catalogue.entries.values()
        if is_checked(entry) and not np.isfinite(state.arrays[entry.address]).all()
    ]
    return SimulationError(
        f"NaN or infinity {where}, in {', '.join(faulty[:12])}"
        f"{', ...' if len(faulty) > 12 else ''}. Look for extreme parameters, patterns or "
        "weights there, or a division by zero. That trial has changed no weight."
    )

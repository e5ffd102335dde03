"""The one loop that runs every network, as compiled code, from a table of steps."""

from collections.abc import Sequence

import numpy as np

from neurosim.assemble.state import CYCLE, IN_TRIAL, LEARNING, PHASE, PHASE_CYCLE, ROW, TRIAL, State
from neurosim.compiler import steps as step_table
from neurosim.compiler.primitives import call, flush_denormals, restore_denormals
from neurosim.compiler.steps import Linked, Step
from neurosim.describe.mechanism import View
from neurosim.describe.parts import Signal
from neurosim.errors import SimulationError
from neurosim.kernels import lanes

# A trial is these spans of the table, then three spans for each phase.
OPENING, CLOSING, LEARN, LOG, FIRST_PHASE = range(5)
PHASE_OPENING, EACH_CYCLE, PHASE_CLOSING = range(3)

# Python gives the loop its orders, and reads how they ended. A negative limit is no limit.
# The phases up to ENDED get no more cycles, but still start and end.
ROWS, CYCLES_LEFT, PHASES_LEFT, ENDED, OUTCOME, FAILED_STEP = range(6)
DONE, FAILED, NOT_FINITE, OUT_OF_ROOM = range(4)
EXPONENT = 0x7F800000
"""The bits that NaN and infinity have in common."""


def advance(program: View) -> None:
    setting = flush_denormals()
    program.orders[OUTCOME] = run_trials(program)
    restore_denormals(setting)


def run_trials(program: View) -> int:
    clock, orders = program.clock, program.orders
    while clock[ROW] < orders[ROWS]:
        if not clock[IN_TRIAL]:
            for layer in range(len(program.live)):
                if program.live[layer] >= program.room[layer]:
                    return OUT_OF_ROOM
            clock[PHASE] = clock[CYCLE] = clock[PHASE_CYCLE] = 0
            clock[IN_TRIAL] = 1
            for ender in range(len(program.enders)):
                program.checked[program.enders[ender, 0]] = 0
            if not run_span(program, OPENING):
                return FAILED
        while clock[PHASE] < len(program.cycles):
            is_spent = orders[CYCLES_LEFT] == 0 or orders[PHASES_LEFT] == 0
            if is_spent and clock[PHASE] > orders[ENDED]:
                return DONE
            if not run_phase(program):
                return FAILED
        if orders[CYCLES_LEFT] >= 0 or orders[PHASES_LEFT] >= 0:
            return DONE
        if not run_span(program, CLOSING):
            return FAILED
        if not all_finite(program):  # before learning, so that the weights stay sound
            return NOT_FINITE
        if (clock[LEARNING] and not run_span(program, LEARN)) or not run_span(program, LOG):
            return FAILED
        clock[IN_TRIAL], orders[ENDED] = 0, -1
        clock[TRIAL] += 1
        clock[ROW] += 1
    return DONE


def run_phase(program: View) -> bool:
    """Run to the end of the phase, or until the ordered cycles are used up."""
    clock, orders, phase = program.clock, program.orders, program.clock[PHASE]
    spans, stop = FIRST_PHASE + 3 * phase, program.stop_signals[phase]
    if clock[PHASE_CYCLE] == 0:
        if stop >= 0:
            program.checked[stop] = 0
        if not run_span(program, spans + PHASE_OPENING):
            return False
    while phase > orders[ENDED]:
        if not run_span(program, spans + EACH_CYCLE):
            return False
        clock[CYCLE] += 1
        clock[PHASE_CYCLE] += 1
        orders[CYCLES_LEFT] -= 1
        for ender in range(len(program.enders)):
            if program.checked[program.enders[ender, 0]] != 0:
                orders[ENDED] = max(orders[ENDED], program.enders[ender, 1 + clock[LEARNING]])
        if clock[PHASE_CYCLE] >= program.cycles[phase] or (
            stop >= 0 and program.checked[stop] != 0
        ):
            break
        if orders[CYCLES_LEFT] == 0 and phase > orders[ENDED]:
            return True
    finished = run_span(program, spans + PHASE_CLOSING)
    clock[PHASE] += 1
    clock[PHASE_CYCLE] = 0
    orders[PHASES_LEFT] -= orders[PHASES_LEFT] > 0
    return finished


def run_span(program: View, span: int) -> bool:
    for row in range(program.bounds[span], program.bounds[span + 1]):
        if not call(program.steps, row):
            program.orders[FAILED_STEP] = row
            return False
    return True


def all_finite(program: View) -> bool:
    largest = np.int32(0)
    for i in lanes(len(program.bits)):
        largest = max(largest, np.int32(program.bits[i] & program.in_use[i]))
    return bool(largest < EXPONENT)


class Loop:
    """Holds the table for a list of spans, in the order above."""

    def __init__(self, state: State, spans: Sequence[Sequence[Step | Linked]]) -> None:
        self.steps = [step for span in spans for step in span]
        self.orders = np.zeros(FAILED_STEP + 1, np.int64)
        network, schedule = state.network, state.network.schedule

        def place(signal: Signal | None) -> int:
            return state.place_in_checked(state.arrays[signal.name]) if signal else -1

        stop_signals = [place(phase.until) for phase in schedule]
        enders = [
            (place(signal), network.last_ended(signal.ends), network.last_ended(signal.ends, True))
            for signal in network.signals
            if signal.ends
        ]
        program = {
            "steps": step_table.table([]),
            "enders": np.array(enders, np.int64).reshape(-1, 3),
            "bounds": np.cumsum([0, *map(len, spans)], dtype=np.int64),
            "cycles": np.array([phase.cycles for phase in schedule], np.int64),
            "stop_signals": np.array(stop_signals, np.int64),
            "orders": self.orders,
            "clock": state.clock,
            "checked": state.checked,
            "bits": state.checked.view(np.int32),
            "in_use": np.where(state.checked_in_use, np.int32(EXPONENT), 0),
            "live": state.live,
            "room": state.room,
        }
        self._advance = Step(advance, program, calls_others=True)
        # With itself among them, so that all that is missing is compiled side by side.
        program["steps"] = step_table.table([self._advance, *self.steps])[1:]
        self._advance.rebind(program)
        self._call = self._advance.call

    def run(self, rows: int, cycles: int = -1, phases: int = -1, ended: int = -1) -> int:
        """Run the staged trials, from the clock's row up to `rows`, and return the outcome."""
        self.orders[:OUTCOME] = rows, cycles, phases, ended
        self._call()
        return int(self.orders[OUTCOME])

    def failure(self, when: str) -> SimulationError:
        return self.steps[self.orders[FAILED_STEP]].failure(when)

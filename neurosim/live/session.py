"""All that a page can do to a simulator. Each command is a method, and takes plain values."""

import contextlib
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from neurosim.describe.parameters import checked
from neurosim.describe.trials import Task
from neurosim.errors import SimulationError, UnknownNameError, ValidationError
from neurosim.live.changes import Changes
from neurosim.live.curves import Curves
from neurosim.live.history import History
from neurosim.live.parameters import ParameterList, parsed
from neurosim.live.restarting import Start
from neurosim.live.running import Run
from neurosim.live.stepping import Stepper
from neurosim.run.simulator import Simulator

OWN_INPUT = "own input"


class Session:
    COMMANDS = (
        *("step", "start", "stop", "restart", "rest", "choose"),
        *("pick", "draw", "blank", "set", "lesion", "clamp", "undo"),
    )

    def __init__(
        self,
        sim: Simulator,
        tasks: Mapping[str, Task],
        parameters: Sequence[str],
        epochs: int | None,
        until: Mapping[str, int | None],
    ) -> None:
        self._tasks, self._epochs, self._until = tasks, epochs, until
        self.parameters = ParameterList(sim.network, parameters)
        self.curves, self._start = Curves(), Start(sim)
        self.changes = Changes(sim, lambda net: self._start.again(self.sim, net, self.sim.seed))
        self._revisions = itertools.count()
        self._task_of_mode = {False: "test"} if "test" in tasks else {}
        self._adopt(sim)

    def _adopt(self, sim: Simulator) -> None:
        self.sim, self.history = sim, History(sim)
        self.stepper = Stepper(sim, self._tasks, self._until, self._report)
        self.run: Run | None = None
        self.curves.start(self._label())
        self.revision = next(self._revisions)
        """Changes whenever there may be something new to draw."""

    def _label(self) -> str:
        made = [change.summary for key, change in self.changes.made.items() if key != OWN_INPUT]
        return ", ".join([f"seed {self.sim.seed}", *made[:3], *["…"] * (len(made) > 3)])

    def _report(self, row: dict[str, float], learned: bool) -> None:
        self.curves.current.label = self._label()
        self.curves.add(row, learned)

    @contextlib.contextmanager
    def _moving(self) -> Iterator[None]:
        """A failure stops the run, and drops its trial, so that the user can mend and go on."""
        try:
            yield
        except Exception as error:
            self.run = None
            if isinstance(error, SimulationError):
                self.sim.reset_activity()
            raise
        finally:
            self.revision = next(self._revisions)
            if self.run and self.run.has_ended:
                self.run = None

    # Running

    def step(self, size: Literal["cycle", "phase", "trial", "epoch"]) -> None:
        self.stop()
        if size == "epoch":
            return self._begin(self.sim.epoch + 1)
        with self._moving(), self.history.watching():
            return self.stepper.step(size)

    def start(self) -> None:
        if not self.run:
            epochs = self._epochs
            self._begin(epochs and (self.sim.epoch // epochs + 1) * epochs)

    def _begin(self, last_epoch: int | None) -> None:
        self._leave_own_input()
        self.run = Run(self.stepper, self.history, last_epoch)
        self.advance()

    def advance(self) -> None:
        """Carry the run on for a moment."""
        if self.run:
            with self._moving():
                self.run.advance()

    def glimpse(self) -> None:
        if self.run:
            with self._moving():
                self.run.glimpse()

    def stop(self) -> None:
        self.glimpse()  # so that the page shows the trials before the stop
        self.run = None

    def _finish_trial(self) -> None:
        self.stop()
        if self.stepper.in_trial:
            self.step("trial")

    def restart(self, seed: int) -> None:
        sim = self._start.again(
            self.sim, self.changes.next_network(), checked(seed, int, "seed", low=0)
        )
        old = self.stepper
        self.changes.carry_over(sim)
        self._adopt(sim)
        self.stepper.learn, self.stepper.task, self.stepper.own = old.learn, old.task, old.own

    def rest(self) -> None:
        self.stop()
        with self._moving():
            self.sim.reset_activity()
            self.history.forget()

    def choose(self, learn: bool, task: str | None = None) -> None:
        """Switch between training and testing, each of which remembers its task."""
        if task is not None and task not in self._tasks:
            raise UnknownNameError("There is no task", task, self._tasks)
        self._finish_trial()
        self._leave_own_input()
        stepper = self.stepper
        self._task_of_mode[stepper.learn] = stepper.task
        stepper.learn, stepper.task = learn, task or self._task_of_mode.get(learn, stepper.task)

    # The user's own input

    def pick(self, row: int) -> None:
        trials = self.stepper.choices()
        row = checked(row, int, "The trial's row", low=0, high=trials.count - 1)
        self._finish_trial()
        patterns, label = self.stepper.patterns(trials, row)
        self._present(patterns, label or f"row {row + 1}")
        self.step("trial")

    def blank(self) -> None:
        self._present({}, "drawn")

    def draw(self, layer: str, units: tuple[int, ...], value: float) -> None:
        """Give these units the value, or 0 if the first of them has it already."""
        shape = self.sim.shape(layer)
        staging = self.sim.built.program.staging
        if layer not in staging.inputs:
            raise ValidationError(f"{layer} takes no pattern. Clamp its units instead.")
        chosen = [checked(u, int, "A unit", low=0, high=math.prod(shape) - 1) for u in units]
        patterns = dict(self.stepper.own[0]) if self.stepper.own else {}
        pattern = np.array(patterns.get(layer, np.zeros(shape)), np.float32).ravel()
        pattern[chosen] = 0 if chosen and pattern[chosen[0]] == np.float32(value) else value
        staging.check(layer, shape)
        staging.check_values(layer, pattern)
        patterns[layer] = pattern.reshape(shape)
        if not pattern.any():
            del patterns[layer]  # which leaves the layer free
        self._present(patterns, "drawn")

    def _present(self, patterns: dict[str, Any], label: str) -> None:
        self.stop()
        stepper = self.stepper
        if stepper.own and stepper.in_trial:
            self.sim.present(dict.fromkeys(stepper.own[0]) | patterns)
        else:
            self._finish_trial()
        stepper.own = patterns, label
        # Through text, a float32 such as 0.95 keeps its short spelling.
        plain = {k: np.asarray(v).astype(str).astype(float).tolist() for k, v in patterns.items()}
        line = f"sim.run_trial({plain!r}, learn=False, label={label!r})"
        self.changes.add(OWN_INPUT, f"input: {label}", line, self._drop_own_input)

    def _drop_own_input(self) -> None:
        self._finish_trial()
        self.stepper.own = None

    def _leave_own_input(self) -> None:
        if self.stepper.own and self._tasks:
            self.changes.undo(OWN_INPUT)

    # Changes

    def set(self, address: str, text: str) -> None:
        self.changes.set(self.parameters.matches(address), parsed(text))

    def lesion(self, part: str, unit: int | None = None) -> None:
        self.changes.lesion(part, checked(unit, int | None, "A unit", low=0))

    def clamp(self, address: str, value: float, unit: int | None = None) -> None:
        self.changes.clamp(address, checked(unit, int | None, "A unit", low=0), value)

    def undo(self, key: str) -> None:
        self.changes.undo(key)

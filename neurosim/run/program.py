"""Orders the steps of a trial: kernels, clamps, inputs, results and recordings."""

import functools
import itertools
from collections.abc import Iterable, Sequence

from neurosim.assemble.binding import BoundKernel
from neurosim.assemble.state import State
from neurosim.compiler.steps import INTERPRETED, Step
from neurosim.describe.mechanism import CYCLE_STAGES
from neurosim.describe.parts import Projection
from neurosim.record.recording import Recording
from neurosim.run.interventions import Interventions
from neurosim.run.loop import Loop
from neurosim.run.staging import Staging
from neurosim.run.team import Team


class Program:
    def __init__(
        self,
        state: State,
        kernels: Sequence[BoundKernel],
        staging: Staging,
        interventions: Interventions,
        recordings: Sequence[Recording],
        threads: int,
    ) -> None:
        self.staging, self._threaded = staging, threads > 1 and not INTERPRETED
        self._batches: list[list[list[Step]]] = []
        self._kernels = list(filter(interventions.allows, kernels))
        self._holds = interventions.holds(state)
        self._guards = functools.cache(functools.partial(interventions.guards, state))
        self._is_guarded = bool(interventions.dead or interventions.frozen or interventions.cut)

        def recorded(every: str) -> list[Step]:
            return [step for each in recordings if each.every == every for step in each.steps]

        spans: list[list[Step | int]] = [
            [*self.presenting(staging.inputs), *self._stages("trial_start")],
            self._stages("trial_end"),
            self._stages("learn"),
            [*staging.collects, *recorded("trial")],
        ]
        for phase in state.network.schedule:
            spans += [
                [*self._stages("phase_start", phase=phase.name), *self._holds.values()],
                [*self._stages(*CYCLE_STAGES, phase=phase.name), *recorded("cycle")],
                [*self._stages("phase_end", phase=phase.name), *recorded("phase")],
            ]
        self.team = Team(threads, self._batches)
        forks = self.team.forks
        self.loop = Loop(
            state,
            [[forks[each] if isinstance(each, int) else each for each in span] for span in spans],
        )

    def presenting(self, names: Iterable[str]) -> list[Step]:
        """Return the steps that give these layers and signals their staged patterns."""
        names = list(names)
        reacting = (k for k in self._kernels if k.stage == "present" and k.site.part.name in names)
        feeds = self._with_holds(self.staging.feeds[name] for name in names)
        return feeds + self.steps_of(reacting)

    def steps_of(self, kernels: Iterable[BoundKernel]) -> list[Step]:
        """Return the kernels' steps, with those that sums and interventions put round them."""
        steps = []
        for kernel in kernels:
            written = kernel.writes if self._is_guarded else ()
            guards = [pair for pair in map(self._guards, written) if pair]
            steps += [before for before, _ in guards]
            steps += self._with_holds([kernel.step, *(after for _, after in guards), *kernel.sums])
        return steps

    def _stages(self, *stages: str, phase: str | None = None) -> list[Step | int]:
        """Return the steps in order. A number stands for one of the team's batches."""
        steps: list[Step | int] = []
        for stage in stages:
            due = [
                kernel
                for kernel in self._kernels
                if kernel.stage == stage and (kernel.phases is None or phase in kernel.phases)
            ]
            for shared, kernels in itertools.groupby(due, self._is_shared):
                if shared:
                    by_receiver = itertools.groupby(kernels, lambda k: k.site.part.receiver.name)
                    steps.append(len(self._batches))
                    self._batches.append([[each.step for each in job] for _, job in by_receiver])
                else:
                    steps += self.steps_of(kernels)
        return steps

    def _is_shared(self, kernel: BoundKernel) -> bool:
        can_be = self._threaded and kernel.parallel and isinstance(kernel.site.part, Projection)
        return can_be and len(self.steps_of([kernel])) == 1

    def _with_holds(self, steps: Iterable[Step]) -> list[Step]:
        """Put a held variable back after each step that could have written it."""
        result = []
        for step in steps:
            result.append(step)
            result += [self._holds[array] for array in step.arrays if array in self._holds]
        return result

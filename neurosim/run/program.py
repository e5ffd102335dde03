"""Orders the steps of a trial: kernels, clamps, inputs, results and recordings."""

from collections.abc import Iterable, Sequence

from neurosim.build.binding import BoundKernel
from neurosim.build.state import State
from neurosim.build.steps import Step
from neurosim.describe.mechanism import CYCLE_STAGES
from neurosim.record.recording import Recording
from neurosim.run.interventions import Interventions
from neurosim.run.loop import Loop
from neurosim.run.staging import Staging


class Program:
    def __init__(
        self,
        state: State,
        kernels: Sequence[BoundKernel],
        staging: Staging,
        interventions: Interventions,
        recordings: Sequence[Recording],
    ) -> None:
        self.staging = staging
        self._kernels = list(filter(interventions.allows, kernels))
        self._holds = interventions.holds(state)

        def recorded(every: str) -> list[Step]:
            return [step for each in recordings if each.every == every for step in each.steps]

        spans = [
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
        self.loop = Loop(state, spans)

    def presenting(self, names: Iterable[str]) -> list[Step]:
        """Return the steps that give these layers and signals their staged patterns."""
        names = list(names)
        reacting = [
            k.step for k in self._kernels if k.stage == "present" and k.site.part.name in names
        ]
        return self._with_holds([*(self.staging.feeds[name] for name in names), *reacting])

    def _stages(self, *stages: str, phase: str | None = None) -> list[Step]:
        return self._with_holds(
            kernel.step
            for stage in stages
            for kernel in self._kernels
            if kernel.stage == stage and (kernel.phases is None or phase in kernel.phases)
        )

    def _with_holds(self, steps: Iterable[Step]) -> list[Step]:
        """Put a held variable back after each step that could have written it."""
        result = []
        for step in steps:
            result.append(step)
            if self._holds:
                touched = (array.ctypes.data for array in step.arrays if array.size)
                result += [self._holds[address] for address in touched if address in self._holds]
        return result

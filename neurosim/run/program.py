"""Orders the steps of a trial: kernels, clamps, inputs, results and recordings."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from neurosim.assemble import scheduling
from neurosim.assemble.binding import BoundKernel
from neurosim.assemble.state import PHASE, State
from neurosim.compiler.fusion import Fusion
from neurosim.compiler.steps import INTERPRETED, Linked, Step
from neurosim.describe.mechanism import CYCLE_STAGES
from neurosim.describe.parts import Projection
from neurosim.record.recording import Recording
from neurosim.run.interventions import Interventions
from neurosim.run.loop import Loop
from neurosim.run.staging import Staging
from neurosim.run.threads import SharedJobs

CYCLES_BETWEEN_LOOKS = 2000
"""How often it asks whether to fuse the cycle. The first look takes about as long."""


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
        self.staging, self._state, self._recordings = staging, state, list(recordings)
        self._threads = 1 if INTERPRETED else threads
        observed = {*staging.results, *(entry for each in recordings for entry in each.entries)}
        allowed = list(filter(interventions.allows, kernels))
        self.kernels = scheduling.in_order(scheduling.needed(allowed, observed))
        """Those that run, in their order."""
        self._holds = interventions.holds(state)
        self._guards = functools.cache(functools.partial(interventions.guards, state))
        self._is_guarded = bool(interventions.dead or interventions.frozen or interventions.cut)
        self.is_fused, self._unfused_cycles = False, 0
        self._link(None)

    def _link(self, fused: Linked | None) -> None:
        def recorded(every: str) -> list[Step]:
            return [step for each in self._recordings if each.every == every for step in each.steps]

        self._batches: list[list[list[Step]]] = []
        spans: list[list[Any]] = [
            [*self.presenting(self.staging.inputs), *self._stages("trial_start")],
            self._stages("trial_end"),
            self._stages("learn"),
            [*self.staging.collects, *recorded("trial")],
        ]
        for phase in range(len(self._state.network.schedule)):
            cycle = [fused] if fused else self._stages(*CYCLE_STAGES, phase=phase)
            spans += [
                [*self._stages("phase_start", phase=phase), *self._holds.values()],
                [*cycle, *recorded("cycle")],
                [*self._stages("phase_end", phase=phase), *recorded("phase")],
            ]
        self.jobs = SharedJobs(self._threads, self._batches)
        forks = self.jobs.forks
        spans = [[forks[s] if isinstance(s, int) else s for s in span] for span in spans]
        self.loop = Loop(self._state, spans)

    def note_cycles(self, count: int) -> None:
        """Fuse the cycle, once networks of this structure have run long enough for that to pay."""
        self._unfused_cycles += count
        if self._unfused_cycles >= CYCLES_BETWEEN_LOOKS and self._can_fuse:
            count, self._unfused_cycles = self._unfused_cycles, 0
            if self._fusion.has_become_worthwhile(count):
                self.fuse()

    def fuse(self) -> None:
        if self._can_fuse:
            self._link(self._fusion.linked())
            self.is_fused = True

    @property
    def _can_fuse(self) -> bool:
        return not (self.is_fused or INTERPRETED or self._threads > 1)

    @functools.cached_property
    def _fusion(self) -> Fusion:
        due = (kernel for kernel in self.kernels if kernel.stage in CYCLE_STAGES)
        steps = [(step, kernel.phases) for kernel in due for step in self.steps_of([kernel])]
        return Fusion(steps, self._state.block, self._state.clock[PHASE, ...])

    def presenting(self, names: Iterable[str]) -> list[Step]:
        """Return the steps that give these layers and signals their staged patterns."""
        names = list(names)
        reacting = (k for k in self.kernels if k.stage == "present" and k.site.part.name in names)
        feeds = self._with_holds(self.staging.feeds[name] for name in names)
        return feeds + self.steps_of(reacting)

    def steps_of(self, kernels: Iterable[BoundKernel]) -> list[Step]:
        """Return the kernels' steps, with those that sums and interventions put round them."""
        steps = []
        for kernel in kernels:
            written = kernel.writes if self._is_guarded else ()
            in_order = sorted(written, key=lambda entry: entry.address)
            guards = [pair for pair in map(self._guards, in_order) if pair]
            steps += [before for before, _ in guards]
            steps += self._with_holds([kernel.step, *(after for _, after in guards), *kernel.sums])
        return steps

    def _stages(self, *stages: str, phase: int | None = None) -> list[Step | int]:
        """Return the steps in order. A number stands for a batch of jobs that threads share."""
        steps: list[Step | int] = []
        for stage in stages:
            due = [
                kernel
                for kernel in self.kernels
                if kernel.stage == stage and (kernel.phases is None or phase in kernel.phases)
            ]
            for shared, kernels in itertools.groupby(due, self._is_shared):
                if shared:
                    jobs: dict[str, list[Step]] = {}
                    for kernel in kernels:
                        jobs.setdefault(kernel.site.part.receiver.name, []).append(kernel.step)
                    steps.append(len(self._batches))
                    self._batches.append(list(jobs.values()))
                else:
                    steps += self.steps_of(kernels)
        return steps

    def _is_shared(self, kernel: BoundKernel) -> bool:
        can_be = self._threads > 1 and kernel.parallel and isinstance(kernel.site.part, Projection)
        return can_be and len(self.steps_of([kernel])) == 1

    def _with_holds(self, steps: Iterable[Step]) -> list[Step]:
        """Put a held variable back after each step that could have written it."""
        result = []
        for step in steps:
            result.append(step)
            result += [self._holds[array] for array in step.arrays if array in self._holds]
        return result

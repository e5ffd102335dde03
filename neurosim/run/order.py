"""The order of a trial's updates, as text."""

import itertools
from collections.abc import Iterable, Sequence

from neurosim.assemble.binding import BoundKernel
from neurosim.assemble.catalogue import Entry
from neurosim.describe.mechanism import CYCLE_STAGES, STAGES
from neurosim.run.built import BuiltNetwork

_WHEN = {"present": "when a pattern comes", "learn": "each learning trial"}


class Text(str):
    """Shows as it reads, in a notebook too."""

    __repr__ = str.__str__


def update_order(built: BuiltNetwork, variables: bool) -> Text:
    program, phases = built.program, [phase.name for phase in built.state.network.schedule]
    cycle = "each cycle, fused into one function" if program.is_fused else "each cycle"
    lines = []
    for stage in STAGES[: STAGES.index("change")]:
        if due := [kernel for kernel in program.kernels if kernel.stage == stage]:
            usual = cycle if stage in CYCLE_STAGES else f"each {stage.partition('_')[0]}"
            lines += [f"{stage} ({_WHEN.get(stage, usual)})", *_rows(due, phases, variables)]
    if idle := [kernel for kernel in built.kernels if kernel not in program.kernels]:
        lines += ["left out (cut, frozen, or read by nothing)", *_rows(idle, phases, variables)]
    return Text("\n".join(lines))


def _rows(kernels: Sequence[BoundKernel], phases: Sequence[str], variables: bool) -> list[str]:
    """Give like steps that follow each other one row."""
    rows = []
    for (name, during), like in itertools.groupby(kernels, lambda k: (k.name, k.phases)):
        group = list(like)
        only = "" if during is None else f" (in {', '.join(phases[n] for n in sorted(during))})"
        rows.append(f"  {name}: {', '.join(kernel.site.part.name for kernel in group)}{only}")
        for verb in ("reads", "sets", "adds", "updates") if variables else ():
            if names := _names(entry for kernel in group for entry in getattr(kernel, verb)):
                rows.append(f"      {verb.replace('adds', 'adds to')} {names}")
    return rows


def _names(entries: Iterable[Entry]) -> str:
    named = {e.address if e.name == "value" else e.name for e in entries if e.size}
    return ", ".join(sorted(named))

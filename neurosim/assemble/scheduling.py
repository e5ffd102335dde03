"""Uses what kernels read and write to leave out needless ones, and to bring like ones together."""

import collections
from collections.abc import Collection, Sequence
from typing import Any

from neurosim.assemble.binding import BoundKernel
from neurosim.assemble.catalogue import Entry
from neurosim.compiler import source
from neurosim.describe.mechanism import STAGES


def needed(kernels: Sequence[BoundKernel], observed: Collection[Entry]) -> list[BoundKernel]:
    """Leave out each kernel whose every result is empty, or working room that nothing reads."""
    readers = collections.Counter(entry for kernel in kernels for entry in kernel.reads)

    def is_wanted(entry: Entry, kernel: BoundKernel) -> bool:
        is_read = readers[entry] > (entry in kernel.reads) or entry in observed
        return bool(entry.size) and (is_read or not entry.variable.working)

    kept = [k for k in kernels if not k.writes or any(is_wanted(e, k) for e in k.writes)]
    return kept if len(kept) == len(kernels) else needed(kept, observed)


def in_order(kernels: Sequence[BoundKernel]) -> list[BoundKernel]:
    """Sort by stage. Within one, a kernel moves up to its like wherever no result can change."""
    ordered = []
    for stage in STAGES:
        waiting = {kernel: _touches(kernel) for kernel in kernels if kernel.stage == stage}
        while waiting:
            function = next(iter(waiting)).function
            used: set[Any] = set()
            written: set[Any] = set()
            for kernel, (uses, writes) in list(waiting.items()):
                is_free = written.isdisjoint(uses) and used.isdisjoint(writes)
                if kernel.function is function and is_free:
                    ordered.append(kernel)
                    del waiting[kernel]
                else:
                    used |= uses
                    written |= writes
    return ordered


def _touches(kernel: BoundKernel) -> tuple[set[Any], set[Any]]:
    """Return the variables that it names, and those that it may write: for a user's, all."""
    named = kernel.named
    sizes = {"live"} & {path[-1] for path in kernel.values}  # of growing layers
    return named | sizes, (kernel.writes if source.is_built_in(kernel.function) else named) | sizes

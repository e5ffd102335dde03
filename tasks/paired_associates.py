"""The AB-AC task (Barnes and Underwood 1959): two lists of pairs with the same cues."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.describe.parameters import checked
from neurosim.describe.trials import Trials

SHAPE = (6, 2, 3, 4)
LISTS = ("ab", "ac", "lure")
UNITS, ACTIVE = 12, 3
"""Of a pool."""
CUE, ASSOCIATE, CONTEXT = slice(0, 3), slice(3, 6), slice(6, 12)
"""The pools of an item."""
DRIFT, LIKENESS = 0.8, 0.4
"""The chances that a context's pool has one unit moved, and that the lists' pools share one.
Contexts then share 1.7 units a pool within a list and 0.6 between lists, as in Emergent's files."""
MOST_WRONG = 0.34


def ab_ac_items(rng: np.random.Generator, items: int = 10) -> Trials:
    """Return the items of the three lists. Columns: Item, Probe (with no associate), list."""
    size = len(LISTS), checked(items, int, "items", low=1), 12, UNITS
    whole = rng.permuted(np.broadcast_to(np.arange(UNITS) < ACTIVE, size), axis=-1)
    whole[1, :, CUE] = whole[0, :, CUE]
    for pool in range(CONTEXT.start, CONTEXT.stop):
        typical = rng.permutation(UNITS)[: len(LISTS) * ACTIVE].reshape(len(LISTS), ACTIVE)
        if rng.random() < LIKENESS:
            typical[:, 0] = typical[0, 0]
        for nth, item in np.ndindex(size[:2]):
            on = typical[nth].copy()
            if rng.random() < DRIFT:
                on[rng.integers(ACTIVE)] = rng.choice(np.setdiff1d(np.arange(UNITS), on))
            whole[nth, item, pool] = np.isin(np.arange(UNITS), on)
    probes = whole.copy()
    probes[:, :, ASSOCIATE] = False
    columns = {"Item": whole.reshape(-1, *SHAPE), "Probe": probes.reshape(-1, *SHAPE)}
    return Trials(columns, info={"list": np.repeat(LISTS, items)})


def recalled(activity: Any, items: Any, probes: Any) -> NDArray[np.bool_]:
    """Return, by row, whether under 34% of the missing units stay off and of the wrong come on."""
    on, wanted, shown = (
        np.reshape(each, (len(items), -1)) > 0.5 for each in (activity, items, probes)
    )
    missed, false = np.mean(~on, axis=1, where=wanted & ~shown), np.mean(on, axis=1, where=~wanted)
    return (missed < MOST_WRONG) & (false < MOST_WRONG)

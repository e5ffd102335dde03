"""Builds a simulator anew, with the weights that its script gave it."""

import numpy as np

from neurosim.assemble import growth
from neurosim.describe.network import Network
from neurosim.describe.parts import Projection
from neurosim.run.progress import Progress
from neurosim.run.simulator import Simulator


class Start:
    """Notes what was set by hand: values that differ though no epoch can have taught them."""

    def __init__(self, sim: Simulator) -> None:
        state, fresh = sim.built.refresh(), sim.untrained().built.state
        self._arrays = {
            address: state.arrays[address].copy()
            for address, entry in state.catalogue.entries.items()
            if (entry.variable.is_learned or not sim.trial)
            and not growth.touches_growth(entry.part)
            and (not sim.epoch or (isinstance(entry.part, Projection) and not entry.part.rule))
            and not np.array_equal(state.arrays[address], fresh.arrays[address], equal_nan=True)
        }
        # Weights belong to their synapses, which another seed might draw elsewhere.
        wired = tuple(f"{name}:" for name in state.synapses if f"{name}.wt" in self._arrays)
        self._arrays |= {k: v.copy() for k, v in state.snapshot().items() if k.startswith(wired)}

    def again(self, sim: Simulator, network: Network, seed: int) -> Simulator:
        """Return a simulator of `network` with the clamps and lesions of `sim`."""
        fresh = {"network": network, "seed": seed, "arrays": self._arrays, "progress": Progress()}
        started = Simulator.__new__(Simulator)
        started.__setstate__(fresh | {"interventions": sim.built.interventions})
        started.built.threads = sim.built.threads
        return started

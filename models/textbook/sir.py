"""Chapter 9: the basal ganglia learn when prefrontal cortex should store, ignore and recall."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim.models.pbwm import emergent
from neurosim.models.textbook.book import BOOK
from neurosim.tasks.sir import SIR1

SHEET: dict[str, Any] = {
    ".MatrixLayer": {"Inhib.Layer.Gi": 1.9, "Inhib.Layer.FB": 0.5},
    "#GPiThal": {"GPiGate.NoGo": 1, "GPiGate.Thr": 0.2},
    "#RWPred": {"RW.PredRange.Min": 0.01, "RW.PredRange.Max": 0.99},
    "Path": {"Learn.Lrate": 0.02},
    ".MatrixPath": {"Learn.Lrate": 0.04},
    ".FmPFCOutD": {"WtScale.Abs": 1},
    "#ControlToHidden": {"WtScale.Rel": 0},  # so that only the gates know what to do
}
"""Where the book's network differs from Go Leabra's example with two stores."""


@ns.define_experiment(name="ccn-sir", source=BOOK, published={"converged": 1})
def sir(
    seed: int, burst: float = 1.0, dip: float = 1.0, max_epochs: int = ns.param(100, low=1)
) -> ns.Result:
    """Can reward alone teach a gate to keep one item through others that are to be ignored?

    In the book, 5 clean epochs in a row come within about 5 to 50. `burst` and `dip` scale what
    the Matrix learns from dopamine.
    """
    inputs = {"Input": 4, "Control": 3}
    net = emergent.build_network(inputs, 4, contents=["Input"], cues=["Control"], stripes=1)
    gains = {".MatrixLayer": {"Matrix.BurstGain": burst, "Matrix.DipGain": dip}}
    ns.apply_sheet(net, SHEET, gains)

    sim, task = ns.Simulator(net, seed=seed), SIR1()
    log = sim.train(task, epochs=max_epochs, until_clean=5)

    def showcase() -> dict[str, Any]:
        go, nogo = (sim.weights(f"ControlToMatrix{name}") for name in ("Go", "NoGo"))
        leads = dict(
            zip(
                ["store gate", "output gate"],
                np.nansum(go - nogo, axis=1).reshape(2, 3),
                strict=True,
            )
        )
        return {
            "gates": ns.plot.bars(
                leads, ["store", "ignore", "recall"], ylabel="Go − NoGo weight"
            ).figure
        }

    measures = {"converged": log.attrs["converged"], "epochs": len(log)}
    return ns.Result(measures, log[["epoch", "error"]], showcase)

"""Chapter 2: a neuron as a detector of one pattern."""

from typing import Any

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, expecting
from neurosim.tasks.figures import digits


@ns.define_experiment(
    name="ccn-detector",
    runs=1,
    source=BOOK,
    sweep={"leak": [2.0, 1.5]},
    published=lambda s: {"digits_detected": 1} if s["leak"] == 2 else {},
)
def detector(seed: int, leak: float = 2.0) -> ns.Result:
    """Which digits fire a neuron whose weights are the picture of an 8?

    With a strong leak only the 8 does. A weaker one lets similar digits through.
    """
    shown = digits()
    eight = shown["Input"][8]
    net = ns.Network("detector", [ns.Phase("minus", 15), ns.Phase("plus", 5)])
    net.add(leabra.Input("Input", (7, 5)))
    net.add(leabra.Hidden("Detector", 1, neuron=leabra.Neuron(gbar_l=leak), inhibition=None))
    net.connect("Input", "Detector", weights=ns.Given(eight.reshape(1, -1)), rule=None)
    ns.apply_sheet(net, {"#Input": expecting(float(eight.mean()))})

    sim = ns.Simulator(net, seed=seed)
    seen = sim.run(shown, learn=False, collect=["Detector.ge", "Detector.act"])
    ge, act = seen["Detector.ge"].ravel(), seen["Detector.act"].ravel()

    def showcase() -> dict[str, Any]:
        responses = {"excitation": ge, "activity": act}
        return {
            "responses": ns.plot.bars(responses, range(10), xlabel="digit").figure,
            "digits": ns.plot.pictures(shown["Input"], columns=10).figure,
        }

    measures = {"digits_detected": (act > 0.5).sum(), "best_digit": act.argmax()}
    return ns.Result(measures, showcase=showcase)

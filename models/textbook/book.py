"""The book, where its files lie, and the values that many of its sheets have in common."""

from pathlib import Path
from typing import Any, Literal

import neurosim as ns
from neurosim import leabra

BOOK = "O'Reilly, Munakata, Frank, Hazy et al., Computational Cognitive Neuroscience"

PLAIN: dict[str, Any] = {"rule.normalize": False, "rule.momentum": False}
"""Learning without the aids that large networks need."""
HEBBIAN = PLAIN | {"rule.error_driven": 0, "rule.hebbian": 1}
ERROR_DRIVEN = PLAIN | {"rule.error_driven": 1, "rule.hebbian": 0}
RULES: dict[str, dict[str, Any]] = {"hebbian": HEBBIAN, "error": ERROR_DRIVEN}
Learning = Literal["error", "hebbian"]


def expecting(share: float) -> dict[str, Any]:
    """Return a sheet's values for a layer whose receivers always expect this much activity."""
    return {"expected.initial": share, "expected.fixed": True}


def book_file(data: Path, folder: str, name: str) -> Path:
    """Return one of the book's files. `data` is a copy of its repository, or the model's folder."""
    for path in (data / folder / name, data / name):
        if path.is_file():
            return path
    raise ns.ValidationError(
        f"There is no {name} in {data}, or in its {folder}. Set `data` to your copy of "
        "github.com/CompCogNeuro/sims."
    )


def add_map(net: ns.Network, layer: ns.Layer, excitation: float, inhibition: float) -> None:
    """Let a layer's units excite their neighbours and learn to inhibit each other."""
    nearby = ns.Circle(radius=4, sigma=0.75)
    net.connect(layer, layer, pattern=nearby, weights=0.5, relative=excitation)
    rivalry: dict[str, Any] = {"transmission": leabra.Inhibitory(), "scale": inhibition}
    net.connect(layer, layer, name=f"{layer.name}Rivalry", weights=0.0, **rivalry)

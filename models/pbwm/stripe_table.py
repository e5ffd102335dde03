"""What each stripe of a trained network does, worked out from a run of its task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import neurosim as ns
from neurosim.models.pbwm.patterns import Chained
from neurosim.models.pbwm.pfc import Deep

RARE = 0.02
"""A gate that does something on fewer trials than this counts as never doing it."""
Symbols = Mapping[str, NDArray[np.str_]]
"""For each input, what it showed on each trial."""


def maintained_layers(net: ns.Network) -> list[Deep]:
    """Return the deep layers that hold their contents for more than one trial."""
    return [x for x in net.layers if isinstance(x, Deep) and x.maintenance.oldest > 1]


def symbols_shown(net: ns.Network, patterns: Mapping[str, NDArray[Any]]) -> Symbols:
    """Name each trial's pattern by the labels of its active units."""
    symbols = {}
    for name, rows in patterns.items():
        labels = np.array(net[name].labels or [str(unit) for unit in range(net[name].size)])
        kinds, kind = np.unique(rows.reshape(len(rows), -1) > 0.5, axis=0, return_inverse=True)
        symbols[name] = np.array(["+".join(labels[each]) or "blank" for each in kinds])[kind]
    return symbols


def describe_gate(opened: NDArray[np.bool_], symbols: Symbols) -> dict[str, Any]:
    rate = float(opened.mean())
    stuck = "shut" if rate < RARE else "open" if rate > 1 - RARE else ""
    return {"opens": rate, "stuck": stuck, "opens on": "" if stuck else _best_cue(opened, symbols)}


def _best_cue(opened: NDArray[np.bool_], symbols: Symbols) -> str:
    """Name the one input, of this trial or the one before, that tells most about the gate."""
    cues = {f"{name} =": shown for name, shown in symbols.items()}
    cues |= {f"the trial after {name} =": np.roll(shown, 1) for name, shown in symbols.items()}
    best, text = 0.0, ""
    for cue, shown in cues.items():
        names, kind = np.unique(shown, return_inverse=True)
        rates = np.bincount(kind, opened) / np.bincount(kind)
        if (explained := rates[kind].var() / opened.var()) > best + 0.01:
            chosen = names[rates > (rates.max() + rates.min()) / 2]
            best, text = explained, f"{cue} {_listed(chosen)}"
    return text if best > 0.9 else f"mostly {text}" if best > 0.4 else "no single cue"


def describe_contents(
    net: ns.Network, held: Deep, opened: NDArray[np.bool_], answered: NDArray[Any], symbols: Symbols
) -> Iterator[dict[str, Any]]:
    """For each stripe, tell which trials its contents came from whenever an answer was due."""
    trials = np.arange(len(opened))
    sources = _chain_sources(net, held)
    origins: list[NDArray[Any]] = []
    for stripe in range(held.pools):
        latest = np.maximum.accumulate(np.where(opened[:, stripe], trials, -1))
        origin = np.append(-1, latest[:-1])
        if (source := sources.get(stripe)) is not None and source < stripe:
            origin = np.where(origin >= 0, origins[source][origin], -1)
        origins.append(origin)
        known = answered & (origin >= 0)
        yield {
            "holds": _common(origin[known], symbols) if known.any() else "nothing new",
            "age": np.median((trials - origin)[known]) if known.any() else np.nan,
        }


def _chain_sources(net: ns.Network, held: Deep) -> dict[int, int]:
    patterns = [each.pattern for each in net.incoming(held.maintenance.superficial)]
    return {
        reader: source
        for pattern in patterns
        if isinstance(pattern, Chained)
        for reader, source in zip(pattern.readers, pattern.sources, strict=True)
    }


def _common(origins: NDArray[Any], symbols: Symbols) -> str:
    """Name, for each input, the symbols that make up nearly all that the stripe held."""
    parts = []
    for name, shown in symbols.items():
        names, counts = np.unique(shown[origins], return_counts=True)
        usual = names[counts > RARE * len(origins)]
        everything = len(usual) >= len(np.unique(shown)) or not len(usual)
        parts.append(f"any {name}" if everything else f"{name} = {_listed(usual)}")
    return "; ".join(parts)


def _listed(names: NDArray[np.str_], most: int = 6) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")

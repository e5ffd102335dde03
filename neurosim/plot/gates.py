"""Finds each stripe's Go and NoGo decisions in a recording.

Gates are a signal called "gates" or "gate", perhaps after another word, that is above 0 while a
stripe's gate is open. A pulse with the same first word, and then "gate_now", marks each decision.
"""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim.plot.samples import Samples

SAME = 0.1
"""Two patterns are the same if they differ by less than this share of their total activity."""


class Gates(NamedTuple):
    """Decisions, as masks of the shape (time, stripes)."""

    names: list[str]
    go: NDArray[np.bool_]
    nogo: NDArray[np.bool_]
    pulse: str


def gates_in(samples: Samples) -> dict[str, Gates]:
    found = {}
    for name, pulse in _pulses(samples.outline).items():
        if (values := samples.tracks.get(name)) is not None:
            decisions = _decisions(samples, values, samples.tracks.get(pulse))
            found[name] = Gates(_stripe_names(samples, name, values.shape[1]), *decisions, pulse)
    return found


def pool_word(outline: Mapping[str, Any]) -> str:
    return "stripe" if _pulses(outline) else "pool"


def _pulses(outline: Mapping[str, Any]) -> dict[str, str]:
    """Return the name of each signal of gates, with the name that its pulse would have."""
    signals = [signal["name"] for signal in outline["signals"]]
    starts = {name: re.sub(r"gates?$", "", name) for name in signals}
    return {
        name: f"{start}gate_now"
        for name, start in starts.items()
        if start != name and (f"{start}gate_now" in signals or not start[-1:].isalnum())
    }


def _decisions(samples: Samples, values: Any, pulse: Any) -> tuple[Any, Any]:
    opened, edges = values > 0, samples.trial_edges
    if pulse is not None and pulse.any():
        return (pulse > 0) & opened, (pulse > 0) & ~opened
    # No pulse was sampled: Go is where a gate opens, and NoGo a trial throughout which it is shut.
    was_open, nogo = np.roll(opened, 1, axis=0), np.zeros_like(opened)
    was_open[edges[:-1]] = False
    nogo[(edges[:-1] + edges[1:] - 1) // 2] = ~np.logical_or.reduceat(opened, edges[:-1])
    return opened & ~was_open, nogo


def held_spans(samples: Samples, values: NDArray[Any]) -> list[tuple[int, int, int]]:
    """Return (pool, start, end) for each run of trials that a pool ends with the same pattern."""
    edges = samples.trial_edges
    ends = values[edges[1:] - 1].reshape(samples.trial_count, math.prod(values.shape[1:-2]), -1)
    change, strength = np.abs(np.diff(ends, axis=0)).sum(axis=2), np.abs(ends[1:]).sum(axis=2)
    same = (change < SAME * strength) & (strength > SAME)
    pools, turns = np.nonzero(np.diff(same.T, prepend=False, append=False))
    return list(zip(pools[::2], edges[turns[::2]], edges[turns[1::2] + 1], strict=True))


def _stripe_names(samples: Samples, signal: str, count: int) -> list[str]:
    """Take the labels of the layer that sends the signal, if it has one for each stripe."""
    senders = {link["source"] for link in samples.outline["links"] if link["target"] == signal}
    labels = (each["labels"] for each in samples.outline["layers"] if each["name"] in senders)
    numbered = [f"stripe {number + 1}" for number in range(count)]
    return next((each for each in labels if len(each) == count), numbered)

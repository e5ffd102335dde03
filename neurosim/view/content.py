"""Turns captures into the JSON that the net view's script reads."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray

from neurosim.describe.parts import four_axes
from neurosim.plot import style
from neurosim.plot.gates import gates_in, pool_word
from neurosim.plot.samples import Samples, starts_at_bottom, unit_labels
from neurosim.plot.synapses import synapses_in
from neurosim.view.holding import holdings
from neurosim.view.packing import Packer
from neurosim.view.thinning import fitting, left_out, times_within

MEGABYTES = 6.5
"""Of packed values, which leaves a report under 10 MB."""
VALUES_PER_MB, SYNAPSES_PER_MB = 1_200_000, 230_000
"""About as many as fit, if they pack well."""
MOST_SAMPLES, MOST_PER_SAMPLE, MOST_LINES = 20_000, 200_000, 16
"""As many as a browser draws briskly."""
FAINT = 0.2
"""The share of a scale below which its colours are hard to tell apart."""


def page_content(
    captures: Mapping[str, xarray.Dataset], megabytes: float = MEGABYTES
) -> dict[str, Any]:
    """Take as much as should fit, and then less until it does."""
    samples = {name: Samples(data) for name, data in captures.items()}
    share = megabytes / len(samples)
    while True:
        page = _Page()
        described = [{"name": name} | page.add(each, share) for name, each in samples.items()]
        packed = page.packer.text()
        if len(packed) <= 1e6 * megabytes:
            break
        share = 0.9 * min(share, page.share_used) * 1e6 * megabytes / len(packed)
    return {
        "captures": described,
        "scales": [[name, page.scale(name)] for name in page.ranges],
        "weightScale": page.weight_scale(),
        "trackRanges": [[name, [min(ends), max(ends)]] for name, ends in page.track_ranges.items()],
        "series": style.SERIES,
        "packed": packed,
    }


class _Page:
    """Gathers the arrays of all captures, and the ranges that give them the same colours."""

    def __init__(self) -> None:
        self.packer, self.share_used = Packer(), 0.0
        self.ranges: dict[str, dict[str, list[float]]] = {}
        self.extremes: dict[str, list[float]] = {}
        self.weight_ranges: dict[str, list[float]] = {}
        self.track_ranges: dict[str, list[float]] = {}

    def add(self, samples: Samples, share: float) -> dict[str, Any]:
        """Describe a capture in about `share` megabytes."""
        usual = samples.variable(None) if samples.by_variable else None
        arrays = {
            (layer, variable): values
            for variable in sorted(samples.by_variable, key=lambda name: name != usual)
            for layer, values in samples.layers(variable).items()
        }
        sizes = {key: values[0].size for key, values in arrays.items()}
        kept = fitting(sizes, min(MOST_PER_SAMPLE, share * VALUES_PER_MB / 2))
        gates = gates_in(samples)
        tracks = {
            name: values
            for name, values in samples.tracks.items()
            if name in gates or values.shape[1] <= MOST_LINES
        }
        width = 4 + sum(sizes[key] for key in kept) + sum(v.shape[1] for v in tracks.values())
        most = int(np.clip(share * VALUES_PER_MB / width, 1, MOST_SAMPLES))
        times, notices = times_within(samples, most)
        self.share_used = max(self.share_used, len(times) * width / VALUES_PER_MB)
        missing = [".".join(key) for key in arrays if key not in kept]
        notices += left_out(
            "the values of", missing + [n for n in samples.tracks if n not in tracks]
        )
        layers: dict[str, Any] = {}
        for name, variable in kept:
            values = arrays[name, variable][times]
            labels = unit_labels(samples.outline, name, values[0].size)
            shape = four_axes(values.shape[1:])
            layer = {
                "name": name,
                "shape": shape,
                "labels": labels,
                "fromBottom": starts_at_bottom(samples.outline, name),
                "variables": [],
            }
            layers.setdefault(name, layer)["variables"].append([variable, self._by_unit(values)])
            self.ranges.setdefault(variable, {}).setdefault(name, []).extend(
                style.finite_range(values)
            )
            if variable != usual and (finite := values[np.isfinite(values)]).size:
                self.extremes.setdefault(variable, []).extend([finite.min(), finite.max()])
        projections, too_large = self._projections(samples, share * SYNAPSES_PER_MB)
        return self._moments(samples, times) | {
            "layers": list(layers.values()),
            "poolWord": pool_word(samples.outline),
            "projections": projections,
            "tracks": self._tracks(samples, tracks, times),
            "notices": notices + left_out("the weights of", too_large),
        }

    def scale(self, variable: str) -> dict[str, Any]:
        """A variable that keeps away from 0, as a potential does, gets all the colours too."""
        scale, ends = _scale(self.ranges[variable], style.ACTIVITY), self.extremes.get(variable)
        is_plain = all(factor == 1 for _, factor in scale["factors"])
        if ends and is_plain and 0 <= min(ends) < max(ends):
            scale |= {"low": float(min(ends)), "high": float(max(ends))}
        return scale

    def weight_scale(self) -> dict[str, Any]:
        """Faint projections get a factor too, or a fixed weight of 1 would hide learned ones."""
        scale = _scale(self.weight_ranges, style.WEIGHT)
        factors = dict(scale["factors"])
        for name, ends in self.weight_ranges.items():
            if 0 < (share := max(map(abs, ends)) / scale["high"]) < FAINT:
                factors[name] = style.round_up(share)
        return scale | {"factors": list(factors.items())}

    def _by_unit(self, values: Any) -> list[int]:
        return self.packer.reals(values.reshape(len(values), values[0].size).T)

    def _moments(self, samples: Samples, times: Any) -> dict[str, Any]:
        trial_of = np.searchsorted(samples.trial_edges, times, "right") - 1
        trials, starts = np.unique(trial_of, return_index=True)
        phases, phase_of = np.unique(samples.phase[times], return_inverse=True)
        return {
            "count": len(times),
            "trialCount": samples.trial_count,
            "trials": [
                {"number": trial + 1, "label": samples.trial_labels[trial], "start": start}
                for trial, start in zip(trials.tolist(), starts.tolist(), strict=True)
            ],
            "phases": phases.tolist(),
            "phase": self.packer.integers(phase_of),
            "cycle": self.packer.integers(samples.cycle[times]),
        }

    def _tracks(self, samples: Samples, tracks: Mapping[str, Any], times: Any) -> list[Any]:
        gates = gates_in(samples)
        described: list[Any] = []
        for signal, each in gates.items():
            held = holdings(samples, signal, each)
            for stripe, name in enumerate(each.names):
                spans = [[*np.searchsorted(times, span).tolist(), t] for *span, t in held[stripe]]
                events = {"go": each.go[times, stripe], "nogo": each.nogo[times, stripe]}
                described.append(
                    {"name": name, "values": self._by_unit(tracks[signal][times, stripe])}
                    | {"holds": [span for span in spans if span[0] < span[1]]}
                    | {key: np.flatnonzero(mask).tolist() for key, mask in events.items()}
                )
        pulses = [each.pulse for each in gates.values()]
        sources = [link["source"] for link in samples.outline["links"]]
        others = (name for name in tracks if name not in (*gates, *pulses))
        for name in sorted(others, key=sources.count, reverse=True):  # the most widely read first
            values = tracks[name][times]
            self.track_ranges.setdefault(name, []).extend(style.finite_range(values))
            described.append({"name": name, "values": self._by_unit(values)})
        return described

    def _projections(self, samples: Samples, room: float) -> tuple[list[Any], list[str]]:
        everything = synapses_in(samples.data)
        sizes = {name: len(synapses.weight) for name, synapses in everything.items()}
        kept = fitting(dict(sorted(sizes.items(), key=lambda item: item[1])), room)
        self.share_used = max(self.share_used, sum(map(sizes.__getitem__, kept)) / SYNAPSES_PER_MB)
        described = []
        for link in (link for link in samples.outline["links"] if link["name"] in kept):
            weight, sender, receiver = everything[link["name"]]
            self.weight_ranges.setdefault(link["name"], []).extend(style.finite_range(weight))
            ends = {
                "sender": self.packer.integers(sender),
                "receiver": self.packer.integers(receiver),
            }
            described.append(link | ends | {"weight": self.packer.reals(weight)})
        return described + _borrowed(samples, everything, described), [
            name for name in everything if name not in kept
        ]


def _borrowed(samples: Samples, weighted: Mapping[str, Any], described: list[Any]) -> list[Any]:
    """A projection with no weights shows those of its opposite, as ABL's predictions need."""
    bare = {
        (link["source"], link["target"])
        for link in samples.outline["links"]
        if link["name"] and link["name"] not in weighted
    }
    swapped = {"source": "target", "target": "source", "sender": "receiver", "receiver": "sender"}
    return [
        each | {key: each[other] for key, other in swapped.items()} | {"borrowed": True}
        for each in described
        if (each["target"], each["source"]) in bare
    ]


def _scale(ranges: Mapping[str, list[float]], palette: Any) -> dict[str, Any]:
    scale = style.scale_of({name: np.array(ends) for name, ends in ranges.items()}, palette)
    low, high = scale.colours.get_clim()
    colours = scale.colours.cmap(np.linspace(0, 1, 101), bytes=True)[:, :3].tolist()
    return {"low": low, "high": high, "colours": colours, "factors": list(scale.factors.items())}

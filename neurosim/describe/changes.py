"""Finds what has changed in a description since a simulator was built from it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from neurosim.describe.network import Network
from neurosim.describe.parameters import Named, Parameters
from neurosim.errors import ValidationError

Fingerprint = dict[str, tuple[Any, bool]]
"""For each parameter's address, a comparable value and whether it is fixed once built."""


def fingerprint(network: Network) -> Fingerprint:
    found: Fingerprint = {"the list of parts": ([part.name for part in network.parts], True)}
    found.update(_walk("schedule", network.schedule, fixed=False))
    for part in network.parts:
        found.update(_walk_fields(part.name, part, fixed=False))
    return found


def refuse_fixed_changes(before: Fingerprint, after: Fingerprint) -> None:
    for address, (value, fixed) in after.items():
        if fixed and address in before and before[address][0] != value:
            raise ValidationError(
                f"A simulator was built from this network, and {address} has changed since. That "
                "cannot take effect: undo the change, or build a new Simulator."
            )


def _walk_fields(address: str, group: Parameters, fixed: bool) -> Iterator[Any]:
    for name, field in group.fields().items():
        is_fixed = fixed or field.metadata.get("fixed", False)
        yield from _walk(f"{address}.{name}", getattr(group, name), is_fixed)


def _walk(address: str, value: Any, fixed: bool) -> Iterator[Any]:
    if isinstance(value, Named):
        yield address, (value.name, fixed)
    elif isinstance(value, Parameters):
        yield address, (type(value), fixed)
        yield from _walk_fields(address, value, fixed)
    elif isinstance(value, dict | tuple):
        yield address, (len(value), fixed)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _walk(f"{address}.{key}", item, fixed)
    else:
        yield address, (hash(value.tobytes()) if isinstance(value, np.ndarray) else value, fixed)

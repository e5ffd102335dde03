"""A network's description as plain JSON values and arrays, and back."""

import contextlib
import importlib
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.describe.network import Network
from neurosim.describe.parameters import Parameters, checked
from neurosim.describe.parts import Part, Phase
from neurosim.errors import ValidationError

_OWN_MODULE = re.compile(r"neurosim(\.[a-z]\w*)*")


def to_json(network: Network, store: Callable[[NDArray[Any]], str]) -> dict[str, Any]:
    """List each group of parameters once, with all its values, so later defaults cannot alter it.

    `store` keeps an array and returns its key.
    """
    groups: list[Parameters] = []
    numbers: dict[int, int] = {}

    def encode(value: Any, label: str) -> Any:
        if isinstance(value, Parameters):
            if numbers.setdefault(id(value), len(groups)) == len(groups):
                groups.append(value)
            return {"group": numbers[id(value)]}
        if isinstance(value, tuple):
            return [encode(item, label) for item in value]
        if isinstance(value, list):
            return {"list": encode(tuple(value), label)}
        if isinstance(value, dict):
            return {"dict": encode(tuple(value.items()), label)}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return {"array": store(value)}
        plain = value.item() if isinstance(value, np.generic) else value
        if plain is None or isinstance(plain, int | float | str):
            return plain
        raise ValidationError(
            f"{label} holds a {type(value).__name__}, which a checkpoint cannot store. Parameters "
            "may be numbers, text, arrays, other Parameters, and tuples, lists or dicts of those."
        )

    document = {
        "name": network.name,
        "parts": encode(tuple(network.parts), ""),
        "schedule": encode(network.schedule, ""),
        "groups": [],
    }
    for group in groups:  # which grows on the way
        kind = type(group)
        values = {k: encode(v, f"{kind.__name__}.{k}") for k, v in group.values().items()}
        document["groups"].append(
            {"module": _public_module(kind), "class": kind.__qualname__, "values": values}
        )
    return document


def from_json(document: dict[str, Any], fetch: Callable[[str], NDArray[Any]]) -> Network:
    """Rebuild and check a network. A parameter that the document lacks gets its default."""
    entries = document["groups"]
    groups = [object.__new__(_find_class(entry["module"], entry["class"])) for entry in entries]

    def decode(value: Any) -> Any:
        match value:
            case {"group": number}:
                return groups[number]
            case {"list": items}:
                return list(decode(items))
            case {"dict": items}:
                return dict(decode(items))
            case {"array": key}:
                return fetch(key)
            case list():
                return tuple(map(decode, value))
        return value

    # Groups refer to each other in circles, so all get their values before any is checked.
    for group, entry in zip(groups, entries, strict=True):
        values = {k: v for k, v in entry["values"].items() if k not in group.unused}
        vars(group).update({name: decode(value) for name, value in values.items()})
    for group in reversed(groups):
        Parameters.__init__(group, **vars(group))
    parts = checked(decode(document["parts"]), tuple[Part, ...], "The parts of the network")
    schedule = checked(decode(document["schedule"]), tuple[Phase, ...], "The schedule")
    network = Network.of(checked(document["name"], str, "Its name"), schedule, parts)
    network.check()
    return network


def _public_module(kind: type) -> str:
    """Name one of our classes by the package that exports it, since its file may be renamed."""
    path = kind.__module__.split(".")
    for name in filter(_OWN_MODULE.fullmatch, (".".join(path[:n]) for n in range(1, len(path)))):
        package = sys.modules[name]
        exported = kind.__name__ in getattr(package, "__all__", ())
        if exported and getattr(package, kind.__name__) is kind:
            return name
    return kind.__module__


def _find_class(module: str, name: str) -> type[Parameters]:
    """Return a class of neurosim, or one that the user has defined already. Import nothing else."""
    if _OWN_MODULE.fullmatch(module):
        with contextlib.suppress(ModuleNotFoundError, AttributeError):
            kind = getattr(importlib.import_module(module), name)
            if isinstance(kind, type) and issubclass(kind, Parameters):
                return kind
        raise ValidationError(f"This neurosim has no class {module}.{name}. Upgrade it.")
    named = [
        kind
        for kind in _subclasses(Parameters)
        if kind.__qualname__ == name and not _OWN_MODULE.fullmatch(kind.__module__)
    ]
    # A script's module is called __main__ when it runs, and by its own name when it is imported.
    found = [kind for kind in named if kind.__module__ == module] or [
        kind for kind in named if "__" in (kind.__module__[:2], module[:2])
    ]
    if len({kind.__module__ for kind in found}) != 1:
        origin = "a script" if module.startswith("__") else module
        raise ValidationError(
            f"It uses the class {name} of {origin}, and loading never imports code. "
            f"{'Import only one such class' if found else 'Import or define that class'} first."
        )
    # A notebook may have defined it again, and each run of an experiment has its own copy.
    current = getattr(sys.modules.get(found[-1].__module__), name, None)
    return current if current in found else found[-1]


def _subclasses(kind: type[Parameters]) -> Iterator[type[Parameters]]:
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)

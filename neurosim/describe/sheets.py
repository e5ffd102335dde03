"""Parameter sheets: many parameters at once, for the parts that selectors pick."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from neurosim.describe.network import Network
from neurosim.describe.parameters import Named, Parameters, checked
from neurosim.describe.parts import Layer, Part, Projection, Signal
from neurosim.errors import UnknownNameError, ValidationError

Sheet = Mapping[str, Mapping[str, Any]] | Iterable[tuple[str, Mapping[str, Any]]]

TYPES = {"Layer": Layer, "Signal": Signal} | dict.fromkeys(
    ["Projection", "Path", "Prjn"], Projection
)


class Dialect(Protocol):
    """Another simulator's words. A layer class offers them as its attribute `dialect`."""

    def classes(self, part: Any) -> set[str]:
        """Return the classes that the part would have there."""

    def names(self, part: Any) -> Mapping[str, str]:
        """Return our path for each of its parameters. For a switch, the path that it governs."""

    def switched(self, part: Any, values: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return our value for those that need one worked out, or `...` if it has no effect."""


@dataclass
class _Entry:
    selector: str
    key: str
    value: Any
    parts: list[Part]
    used: bool = False

    @property
    def path(self) -> str:
        first, _, rest = self.key.partition(".")
        return rest if first in TYPES else self.key


def apply_sheet(network: Network, *sheets: Sheet) -> dict[str, Any]:
    """Set parameters by selector, and return the values that were set, by address.

    A sheet is `{selector: {parameter: value}}`, or a list of such pairs. A selector is a type
    (`Layer`, `Projection`, `Signal`), a `.class` or a `#name`. The last match wins. If a selector
    or a parameter matches nothing, or a value is refused, the network stays as it was.
    """
    entries = [entry for sheet in sheets for entry in _entries(network, sheet)]
    before = [(part, dict(vars(part))) for part in network.parts]
    applied: dict[str, Any] = {}
    try:
        for part in network.parts:
            applied |= _apply(network, part, [entry for entry in entries if part in entry.parts])
        for entry in entries:
            if not entry.used:
                raise _unused(entry)
        network.check()
    except BaseException:
        for part, values in before:
            vars(part).update(values)
        raise
    return applied


def _entries(network: Network, sheet: Any) -> Iterator[_Entry]:
    for pair in sheet.items() if isinstance(sheet, Mapping) else sheet:
        selector, values = checked(pair, tuple[str, Mapping], "An entry of a parameter sheet")
        parts = [part for part in network.parts if selector in _selectors(part)]
        if not parts:
            known = [each for part in network.parts for each in sorted(_selectors(part))]
            raise UnknownNameError(f"Nothing in {network.name!r} has the selector", selector, known)
        for key, value in flattened(values):
            kind = TYPES.get(key.partition(".")[0], Part)
            yield _Entry(selector, key, value, [part for part in parts if isinstance(part, kind)])


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML turns dotted keys into nested tables."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _dialect(part: Part) -> Dialect | None:
    return getattr(type(part.receiver if isinstance(part, Projection) else part), "dialect", None)


def _names(part: Part) -> Mapping[str, str]:
    return dialect.names(part) if (dialect := _dialect(part)) else {}


def _selectors(part: Part) -> set[str]:
    classes = {type(part).__name__, *" ".join(part.classes).split()}
    classes |= dialect.classes(part) if (dialect := _dialect(part)) else set()
    types = (word for word, kind in TYPES.items() if isinstance(part, kind))
    return {f"#{part.name}", *types, *(f".{name}" for name in classes)}


def _apply(network: Network, part: Part, entries: list[_Entry]) -> dict[str, Any]:
    names, dialect, applied = _names(part), _dialect(part), {}
    final: dict[str, Any] = {}
    for entry in entries:
        final = {key: value for key, value in final.items() if names[key] != entry.path}
        final |= {entry.path: _parsed(entry.value)} if entry.path in names else {}

    def put(key: str, value: Any) -> bool:
        address = f"{part.name}.{names.get(key, key)}"
        try:
            present = network.get(address)
        except UnknownNameError:
            return False
        if isinstance(value, Parameters) and not isinstance(value, Named):
            value = value.replace()  # so that no two parts share it
        applied[address] = value if isinstance(present, str) else _parsed(value)
        try:
            network.set(address, applied[address])
        except ValidationError as error:
            raise ValidationError(f"The sheet cannot set {key} of {part.name}: {error}") from None
        return True

    def throw_switches() -> dict[str, bool]:
        values = dialect.switched(part, final) if dialect else {}
        return {key: value is not ... and put(key, value) for key, value in values.items()}

    # Switches go first, to add the mechanisms that other entries tune, and last, to prevail.
    switches = throw_switches()
    removed = tuple(f"{address}." for address, value in applied.items() if value is None)
    for entry in entries:
        path = entry.path
        if path in names and (
            path not in final or f"{part.name}.{names[path]}".startswith(removed)
        ):
            entry.used = True  # and overridden, or switched off, by this very sheet
        else:
            entry.used |= switches[path] if path in switches else put(path, entry.value)
    if switches:
        throw_switches()
    return applied


def _parsed(value: Any) -> Any:
    """Sheets may give numbers and truth values as text."""
    if isinstance(value, str):
        for parse in (json.loads, float):
            with contextlib.suppress(ValueError):
                return parse(value.lower())
    return value


def _unused(entry: _Entry) -> UnknownNameError:
    for part in entry.parts:
        if ours := _names(part).get(entry.path):
            return UnknownNameError(
                f"{entry.key} would have no effect: nothing that {entry.selector!r} selects has "
                f"{ours}. Switch that on, or remove the entry."
            )
    prefix = entry.key.removesuffix(entry.path)
    known = [prefix + path for part in entry.parts for path in [*_paths(part), *_names(part)]]
    return UnknownNameError(
        f"Nothing that {entry.selector!r} selects has the parameter", entry.key, known
    )


def _paths(group: Parameters) -> Iterator[str]:
    for name, value in (group.values() | (group.extras if isinstance(group, Part) else {})).items():
        yield name
        if isinstance(value, Parameters) and not isinstance(value, Named):
            yield from (f"{name}.{path}" for path in _paths(value))

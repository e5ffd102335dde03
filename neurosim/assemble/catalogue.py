"""Lists every variable of a network, with its shape, and finds one by its address."""

import fnmatch
import functools
import math
from dataclasses import dataclass
from typing import Any

from neurosim.describe.mechanism import Mechanism, Site, Variable
from neurosim.describe.network import Network
from neurosim.describe.parts import Layer, Part, Projection
from neurosim.errors import UnknownNameError, ValidationError


@dataclass(frozen=True, eq=False)
class Entry:
    """One array of the state. Its address is "part.slot.name", "projection.wt" or "signal"."""

    address: str
    part: Part
    name: str
    variable: Variable
    shape: tuple[int, ...]
    """As users see it."""
    mechanism: Mechanism | None = None
    site: Site | None = None

    @property
    def initial(self) -> Any:
        """Its first value, or the function that draws it."""
        initial = self.variable.initial
        if isinstance(initial, str) and self.mechanism and self.site:
            return self.mechanism.value(initial, self.site)
        return initial

    @functools.cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def stored_shape(self) -> tuple[int, ...]:
        """As kernels see it."""
        return self.shape if callable(self.variable.scope) else (self.size,)

    @property
    def is_weight(self) -> bool:
        return self.mechanism is None and self.name == "wt"

    @property
    def layer(self) -> Layer | None:
        """The layer that it has one value per unit of, if any."""
        scope = self.variable.scope
        if scope in ("sender", "receiver"):
            return getattr(self.part, str(scope))
        return self.part if scope == "unit" and isinstance(self.part, Layer) else None


class Catalogue:
    def __init__(self, network: Network) -> None:
        self.network = network
        found = [
            Entry(s.name, s, "value", Variable("one", s.initial), (s.size,) if s.size > 1 else ())
            for s in network.signals
        ]
        found += [
            Entry(f"{s.name}.given", s, "given", Variable("one"), ()) for s in network.signals
        ]
        found += [
            Entry(f"{p.name}.wt", p, "wt", Variable("synapse"), (network.synapse_count(p),))
            for p in network.projections
            if p.weights is not None
        ]
        found += [
            Entry(f"{site.address}.{name}", site.part, name, v, shape_of(v, each, site), each, site)
            for site, each in network.sites()
            for name, v in each.variables().items()
        ]
        self.entries = {entry.address: entry for entry in found}
        self._by_part: dict[str, dict[str, list[Entry]]] = {part.name: {} for part in network.parts}
        for entry in found:
            self._by_part[entry.part.name].setdefault(entry.name, []).append(entry)

    def names(self, part: Part) -> list[str]:
        return list(self._by_part[part.name])

    def of(self, part: Part, name: str) -> Entry:
        """Return a part's variable, as "slot.name" or whichever of its mechanisms declares it."""
        if "." in name:
            return self.find(f"{part.name}.{name}")
        matches = self._by_part[part.name].get(name)
        if not matches:
            raise UnknownNameError(f"{part.name} has no variable", name, self.names(part))
        if len(matches) > 1:
            options = " or ".join(repr(entry.address) for entry in matches)
            raise ValidationError(f"{part.name} has more than one {name!r}. Write {options}.")
        return matches[0]

    def find(self, address: str) -> Entry:
        if address in self.entries:
            return self.entries[address]
        if not isinstance(address, str):
            raise ValidationError(f"Name a variable as in 'Hidden.act', not as {address!r}.")
        owner, _, name = address.partition(".")
        part = self.network[owner]
        if not name:
            example = f"{owner}.{'wt' if isinstance(part, Projection) else 'act'}"
            raise ValidationError(f"Name one of the variables of {owner}, as in {example!r}.")
        if "." in name:
            raise UnknownNameError("There is no variable", address, self.entries)
        return self.of(part, name)

    def with_companions(self, entry: Entry) -> list[Entry]:
        """Return a variable, and those that are clamped with it."""
        tied = [
            each for each in self.of_part(entry.part) if each.variable.clamped_with == entry.name
        ]
        return [entry, *tied, *self.followers(entry)]

    def followers(self, entry: Entry) -> list[Entry]:
        """Return the variables that are worked out from this one whenever it is set."""
        return [
            each
            for each in self.of_part(entry.part)
            if each.variable.follows and each.variable.follows[0] == entry.name and each.size
        ]

    def of_part(self, part: Part) -> list[Entry]:
        return [each for group in self._by_part[part.name].values() for each in group]

    def short_address(self, entry: Entry) -> str:
        unique = len(self._by_part[entry.part.name][entry.name]) == 1
        return f"{entry.part.name}.{entry.name}" if unique and entry.mechanism else entry.address

    def match(self, pattern: str) -> list[Entry]:
        """Return the variables at an address, which may have wildcards: "*.act"."""
        if not isinstance(pattern, str) or "*" not in pattern:
            return [self.find(pattern)]
        by_address = {self.short_address(entry): entry for entry in self.entries.values()}
        matches = [
            entry
            for address, entry in by_address.items()
            if fnmatch.fnmatchcase(address, pattern) and entry.size
        ]
        if not matches:
            raise UnknownNameError("No variable matches", pattern, by_address)
        return matches


def shape_of(variable: Variable, mechanism: Mechanism, site: Site) -> tuple[int, ...]:
    scope, part = variable.scope, site.part
    if variable.when and not mechanism.value(variable.when, site):
        return (0,)
    if callable(scope):
        return tuple(scope(mechanism, site)) or (1,)
    if scope == "one":
        return ()
    if isinstance(part, Layer) and scope in ("unit", "pool"):
        return part.shape if scope == "unit" else (part.pools,)
    if isinstance(part, Projection) and scope in ("sender", "receiver"):
        return getattr(part, scope).shape
    if isinstance(part, Projection) and scope == "synapse":
        return (site.network.synapse_count(part),)
    raise ValidationError(
        f"{type(mechanism).__name__} keeps a value per {scope}, so it cannot sit at "
        f"{site.address}, which belongs to a {type(part).__name__}."
    )

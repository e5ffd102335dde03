"""The network: its parts, their order, and the schedule of a trial."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from neurosim.describe.connectivity import Reverse
from neurosim.describe.edits import Edits
from neurosim.describe.mechanism import Mechanism, Site
from neurosim.describe.parameters import Named, Parameters, checked
from neurosim.describe.parts import TESTING, WHOLE_TRIAL, Layer, Part, Phase, Projection, Signal
from neurosim.errors import UnknownNameError, ValidationError

if TYPE_CHECKING:
    import networkx

MAX_SYNAPSES = 2**31 - 1
Added = TypeVar("Added", bound=Part)


class Network:
    """A description that can be printed, changed and built any number of times.

    Layers and signals update in the order in which they were added.
    """

    __slots__ = ("__weakref__", "_parts", "_schedule", "drawn_counts", "name")
    _schedule: tuple[Phase, ...]

    def __init__(self, name: str = "network", schedule: Iterable[Phase] = ()) -> None:
        self.name = checked(name, str, "A network's name")
        self._parts: dict[str, Part] = {}
        self.drawn_counts: dict[str, int] = {}
        """In a simulator's own copy, how many synapses each projection has come to have."""
        self.schedule = tuple(schedule)

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        self.drawn_counts = {}  # which an older pickle lacks
        for name, value in state[1].items():
            setattr(self, name, value)

    def add(self, part: Added) -> Added:
        """Add a layer, signal or projection, and return it."""
        checked(part, Part, "What you add to a network")
        if part.name in self._parts:
            raise ValidationError(
                f"Network {self.name!r} already has a {part.name!r}. Give this one another name."
            )
        self._parts[part.name] = part
        try:
            self._check_part(part)
        except Exception:
            del self._parts[part.name]
            raise
        Edits.note(self)
        return part

    def connect(
        self,
        sender: Layer | str,
        receiver: Layer | str,
        *,
        feedback: float | None = None,
        **settings: Any,
    ) -> Projection:
        """Add a projection, named "SenderToReceiver" by default, and return it.

        Args:
            sender: A layer of this network, or its name.
            receiver: Likewise.
            feedback: If given, also connect the same units the other way, with this `relative`
                scale, the same classes and the class "Back".
            settings: The parameters of a `Projection`.
        """
        sender, receiver = self._layer(sender), self._layer(receiver)
        defaults = {"name": f"{sender.name}To{receiver.name}", **receiver.incoming_defaults()}
        forward = Projection(sender=sender, receiver=receiver, **defaults | settings)
        if feedback is None:
            return self.add(forward)
        pattern = forward.pattern if forward.pattern.regular else Reverse(forward.name)
        back: dict[str, Any] = {
            "pattern": pattern,
            "weights": forward.weights,
            "rule": forward.rule,
        }
        back = {k: v.replace() if isinstance(v, Parameters) else v for k, v in back.items()}
        usual = sender.incoming_defaults().get("classes", ())
        back["classes"] = tuple(dict.fromkeys([*forward.classes, *usual, "Back"]))
        self.add(forward)
        try:
            self.connect(receiver, sender, relative=feedback, **back)
        except Exception:
            del self._parts[forward.name]
            raise
        return forward

    @property
    def schedule(self) -> tuple[Phase, ...]:
        """The phases of a trial. Unless set, they are those that the layers expect."""
        if not self._schedule:
            expected = next((layer.schedule for layer in self.layers if layer.schedule), ())
            self._schedule = tuple(phase.replace() for phase in expected)
        return self._schedule

    @schedule.setter
    def schedule(self, phases: Iterable[Phase]) -> None:
        self._schedule = _require_distinct(checked(list(phases), tuple[Phase, ...], "A schedule"))
        Edits.note(self)

    def phase_number(self, name: str) -> int:
        """Return where the phase of that name or role stands in the schedule."""
        numbers = {each: n for n, phase in enumerate(self.schedule) for each in phase.names}
        if name not in numbers:
            raise UnknownNameError(
                f"The schedule of {self.name!r} has no phase with the name or role", name, numbers
            )
        return numbers[name]

    def last_ended(self, ends: str | None, learning: bool = False) -> int:
        """Return the number of the last phase that a signal's `ends` cuts short, or -1 for none."""
        if ends is None:
            return -1
        last = len(self.schedule) - 1 if ends == WHOLE_TRIAL else self.phase_number(ends)
        taught = [n for n, phase in enumerate(self.schedule) if learning and "plus" in phase.names]
        return min([last, *(n - 1 for n in taught)])  # it would learn from a target never shown

    @property
    def may_end_early(self) -> bool:
        return any(each.until for each in self.schedule) or any(s.ends for s in self.signals)

    def own_copy(self) -> Network:
        """Return a copy in which no two parts share a group of parameters."""
        twins = {id(part): object.__new__(type(part)) for part in self._parts.values()}

        def copied(value: Any) -> Any:
            if isinstance(value, Named):
                return twins.get(id(value), value)
            if isinstance(value, Parameters):
                return filled(object.__new__(type(value)), value)
            if isinstance(value, dict):
                return type(value)({key: copied(item) for key, item in value.items()})
            is_plain_row = type(value) is tuple or isinstance(value, list)
            return type(value)(map(copied, value)) if is_plain_row else value

        def filled(twin: Parameters, group: Parameters) -> Any:
            values = group.values().items()
            vars(twin).update({k: v if type(v) is float else copied(v) for k, v in values})
            return twin

        parts = [filled(twins[id(part)], part) for part in self._parts.values()]
        return Network.of(self.name, copied(self.schedule), parts)

    @classmethod
    def of(cls, name: str, schedule: Iterable[Phase], parts: Iterable[Part]) -> Network:
        """Return a network of parts that may refer to later ones. It has yet to be checked."""
        network, by_name = cls.__new__(cls), {part.name: part for part in parts}
        network.__setstate__((None, {"name": name, "_schedule": (*schedule,), "_parts": by_name}))
        return network

    @property
    def parts(self) -> list[Part]:
        return list(self._parts.values())

    @property
    def layers(self) -> list[Layer]:
        return [part for part in self._parts.values() if isinstance(part, Layer)]

    @property
    def projections(self) -> list[Projection]:
        return [part for part in self._parts.values() if isinstance(part, Projection)]

    @property
    def signals(self) -> list[Signal]:
        return [part for part in self._parts.values() if isinstance(part, Signal)]

    def incoming(self, layer: Part) -> list[Projection]:
        return [each for each in self.projections if each.receiver is layer]

    def sites(self) -> Iterator[tuple[Site, Mechanism]]:
        """Yield every mechanism in update order: a layer's own, then those of its inputs."""
        inputs: dict[int, list[Part]] = {}
        for projection in self.projections:
            inputs.setdefault(id(projection.receiver), []).append(projection)
        for owner in self._parts.values():
            if not isinstance(owner, Projection):
                for part in [owner, *inputs.get(id(owner), ())]:
                    for slot, mechanism in part.mechanisms().items():
                        yield Site(self, part, slot), mechanism

    def __getitem__(self, name: str) -> Any:
        if name not in self._parts:
            raise UnknownNameError(
                f"Network {self.name!r} has no layer, projection or signal", name, self._parts
            )
        return self._parts[name]

    def __contains__(self, name: object) -> bool:
        return name in self._parts

    def get(self, address: str) -> Any:
        """Return the parameter at a dotted address, such as "Hidden.inhibition.gi"."""
        name, *path = address.split(".")
        if address.startswith((".", "#")) and name not in self:
            selector, _, rest = address[1:].partition(".")
            raise ValidationError(
                f"{address!r} starts with a selector, not a part's name. To set it, use "
                f"apply_sheet(net, {{{address[0] + selector!r}: {{{rest!r}: value}}}})."
            )
        found = self[name]
        for key in path:
            known = [*found.fields()] if isinstance(found, Parameters) else []
            known += found.extras if isinstance(found, Part) else ()
            if key not in known:
                raise UnknownNameError(f"In {address!r}, {name} has no parameter", key, known)
            name, found = f"{name}.{key}", getattr(found, key)
        return found

    def set(self, address: str, value: Any) -> None:
        """Set the parameter at a dotted address, leaving alone any part that shared it."""
        self.get(address)
        name, *path = address.split(".")
        if not path:
            raise ValidationError(f"{address!r} is not a parameter. Write '{address}.<parameter>'.")
        setattr(self[name], path[0], _with_value(getattr(self[name], path[0]), path[1:], value))

    def synapse_count(self, projection: Projection) -> int:
        if projection.name in self.drawn_counts:
            return self.drawn_counts[projection.name]
        if not isinstance(projection.pattern, Reverse):
            return projection.pattern.count(projection.sender, projection.receiver)
        forward = self[projection.pattern.projection]
        earlier = self.projections[: self.projections.index(projection)]
        opposite = (projection.receiver, projection.sender)
        if forward not in earlier or (forward.sender, forward.receiver) != opposite:
            raise ValidationError(
                f"{projection.name} can only reverse an earlier projection that runs the other way."
            )
        return self.synapse_count(forward)

    def is_scaled(self, projection: Projection) -> bool:
        """Return whether its synapses have scales, in the variable `wt_scale`."""
        if isinstance(projection.pattern, Reverse):
            forward = self[projection.pattern.projection]
            return projection.weights is not None and self.is_scaled(forward)
        return projection.pattern.scaled

    def check(self) -> None:
        """Raise a ValidationError unless the network can be built as it stands."""
        if not self.layers:
            raise ValidationError(f"Network {self.name!r} has no layers. Add some with `add`.")
        if not self.schedule:
            raise ValidationError(
                f"Network {self.name!r} has no schedule. Set one: "
                "net.schedule = [Phase('settle', 50)]."
            )
        _require_distinct(self.schedule)
        for signal in self.signals:
            self.last_ended(signal.ends)
        for projection in self.projections:
            for name in {*projection.scale_by, *projection.relative_by} - {TESTING}:
                self.phase_number(name)
        for phase in self.schedule:
            self._check_members(phase, f"Phase {phase.name!r}")
            for name in phase.only:
                checked(self[name], Layer | Signal, f"Each of `only` in phase {phase.name!r}")
        for part in self.parts:
            self._check_part(part)
            for slot, mechanism in part.mechanisms().items():
                self._check_members(mechanism, f"{part.name}.{slot}")

    def _check_part(self, part: Part) -> None:
        self._check_members(part, part.name)
        if isinstance(part, Projection):
            count = self.synapse_count(part)
            if count > MAX_SYNAPSES:
                raise ValidationError(
                    f"{part.name} would have {count:,} synapses ({count * 4 / 1e9:,.1f} GB of "
                    f"weights). The limit is {MAX_SYNAPSES:,}."
                )
            if part.pattern.scaled and part.weights is None:
                raise ValidationError(f"{part.name} has no weights for its pattern's scales.")
            if (part.sender.grows or part.receiver.grows) and not part.pattern.regular:
                raise ValidationError(
                    f"{part.name} touches a growing layer, so it cannot use "
                    f"{type(part.pattern).__name__}. Use Full, OneToOne, PoolToPool or UnitToUnit."
                )
        for slot, mechanism in part.mechanisms().items():
            mechanism.check(Site(self, part, slot))

    def _check_members(self, holder: Parameters, label: str) -> None:
        for value in holder.values().values():
            if isinstance(value, Named) and self._parts.get(value.name) is not value:
                raise ValidationError(
                    f"{label} refers to a {value.name!r} that is not in network {self.name!r}. "
                    "Add it with `add` first."
                )

    def _layer(self, layer: Layer | str) -> Layer:
        return checked(self[layer] if isinstance(layer, str) else layer, Layer, "What you connect")

    def links(self) -> list[dict[str, str]]:
        """List who acts on whom: through projections, signals, or by reading another layer."""
        links = [
            {"name": p.name, "source": p.sender.name, "target": p.receiver.name, "effect": p.effect}
            for p in self.projections
        ]
        for site, mechanism in self.sites():
            owner = site.part.receiver if isinstance(site.part, Projection) else site.part
            for parameter, other in mechanism.values().items():
                if isinstance(other, Part) and other is not owner:
                    ends = (owner, other) if parameter in mechanism.writes else (other, owner)
                    link = {"name": "", "source": ends[0].name, "target": ends[1].name}
                    link["effect"] = "modulatory"
                    if link not in links:
                        links.append(link)
        return links

    def outline(self) -> dict[str, Any]:
        """Return what a figure needs to know of the network, as plain JSON values."""
        return {
            "name": self.name,
            "layers": [
                {
                    "name": layer.name,
                    "kind": type(layer).__name__,
                    "shape": list(layer.shape),
                    "grows": layer.grows,
                    "labels": list(layer.labels),
                    "origin": layer.origin or "upper",
                }
                for layer in self.layers
            ],
            "signals": [{"name": signal.name, "size": signal.size} for signal in self.signals],
            "links": self.links(),
            "phases": [
                {"name": phase.name, "cycles": phase.cycles, "role": phase.role or phase.name}
                for phase in self.schedule
            ],
        }

    def to_networkx(self) -> networkx.MultiDiGraph:
        """Return a graph of layers and signals. Each edge has a `name` and an `effect`."""
        import networkx

        outline = self.outline()
        graph = networkx.MultiDiGraph(name=self.name)
        graph.add_nodes_from((layer["name"], layer) for layer in outline["layers"])
        graph.add_nodes_from((s["name"], s | {"kind": "Signal"}) for s in outline["signals"])
        graph.add_edges_from((link["source"], link["target"], link) for link in outline["links"])
        return graph

    def __repr__(self) -> str:
        phases = ", ".join(f"{phase.name} {phase.cycles}" for phase in self.schedule)
        lines = [
            f"Network {self.name!r}: {sum(layer.size for layer in self.layers):,} units, "
            f"{sum(map(self.synapse_count, self.projections)):,} synapses; phases: {phases}",
            *(f"  {layer.name}: {type(layer).__name__} {layer.shape}" for layer in self.layers),
            *(
                f"  {p.name}: {p.pattern}, scale {p.scale:g}, relative {p.relative:g}, "
                f"{p.rule or 'fixed'}"
                for p in self.projections
            ),
            *(f"  {signal.name}: Signal ({signal.size})" for signal in self.signals),
        ]
        return "\n".join(lines)


def _require_distinct(phases: tuple[Phase, ...]) -> tuple[Phase, ...]:
    names = [name for phase in phases for name in phase.names]
    if len(set(names)) < len(names):
        raise ValidationError(
            f"The phases of a schedule need different names and roles, not {names}."
        )
    return phases


def _with_value(group: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    if isinstance(group, Named):
        raise ValidationError(f"Set the parameters of {group.name} under its own name.")
    return group.replace(**{path[0]: _with_value(getattr(group, path[0]), path[1:], value)})

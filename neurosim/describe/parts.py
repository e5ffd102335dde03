"""The parts of a network: layers, projections and signals."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from neurosim.describe.connectivity import Full, Pattern
from neurosim.describe.first_weights import FirstWeights, Uniform
from neurosim.describe.mechanism import Mechanism
from neurosim.describe.parameters import Named, Parameters, checked, param
from neurosim.errors import UnknownNameError, ValidationError

if TYPE_CHECKING:

    class Shape:
        """Tells type checkers that a number is taken too, though a tuple is kept."""

        def __get__(self, layer: object, owner: type) -> tuple[int, ...]: ...
        def __set__(self, layer: object, shape: int | Sequence[int]) -> None: ...

else:
    Shape = tuple[int, ...]


WHOLE_TRIAL = "trial"
"""For `Signal.ends`, in place of a phase."""
TESTING = "test"
"""For `Projection.scale_by`, in place of a phase: all of a trial that does not learn."""


class Part(Named):
    """A named holder of mechanisms, each in a slot. Kernels of one stage run in slot order."""

    classes: tuple[str, ...] = ()
    """Labels that a parameter sheet can select."""
    extras: dict[str, Mechanism] = param(dict)
    """Mechanisms beyond the declared slots, as `attach` adds them."""

    def validate(self) -> None:
        if not self.name.strip() or set(self.name) & set(".*?[]"):
            raise ValidationError(
                f"A name needs a letter and none of . * ? [ ], not {self.name!r}."
            )
        for slot, mechanism in self.extras.items():
            self._check_extra(slot, mechanism)

    def attach(self, slot: str, mechanism: Mechanism) -> None:
        """Add a mechanism under a new name, or replace one that was added so."""
        self.extras = self.extras | {slot: mechanism}

    def _check_extra(self, slot: str, mechanism: Mechanism) -> None:
        checked(mechanism, Mechanism, f"{self.name}.{slot}")
        if not slot.isidentifier() or slot in self.fields() or hasattr(type(self), slot):
            raise ValidationError(f"{slot!r} is taken or is no identifier. Choose another name.")

    def mechanisms(self) -> dict[str, Mechanism]:
        held = vars(self)
        found = {
            slot: held[slot] for slot in self.fields() if isinstance(held.get(slot), Mechanism)
        }
        return found | self.extras

    def __getattr__(self, name: str) -> Any:
        extras = vars(self).get("extras", {})
        if name in extras:
            return extras[name]
        if name.startswith("_"):  # copying and notebooks probe for these, and need no advice
            raise AttributeError(name)
        raise UnknownNameError(f"{type(self).__name__} has no", name, [*self.fields(), *extras])

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.extras:
            self.attach(name, value)
        elif name in ("name", "shape", "sender", "receiver"):
            raise ValidationError(f"The {name} of {self.name} is fixed. Make a new one instead.")
        else:
            super().__setattr__(name, value)


class Signal(Part, kw_only=False):
    """A neuromodulatory value, scalar or one per stripe. It stays as it is until written.

    Its variable `given` is 1 on a trial whose patterns set it.
    """

    size: int = param(1, low=1, fixed=True)
    """How many values it has, as one for each stripe."""
    initial: float = param(0.0, fixed=True)
    """Its value before anything writes it."""
    lasting: bool = True
    """Whether a value that a trial's patterns give holds for later trials too."""
    flag: bool = False
    """Whether it is only on or off, so that patterns other than 0 and 1 are refused."""
    ends: str | None = None
    """A phase, or "trial". Once the signal is not 0, no more cycles run up to the end of that,
    or on a trial that learns, up to its plus phase at most."""
    source: Mechanism | None = None
    """A mechanism that computes it, where no layer does."""

    positional = ("name", "size")

    if TYPE_CHECKING:  # inside a kernel, a parameter that holds a signal is its array

        def __getitem__(self, index: Any) -> Any: ...
        def __setitem__(self, index: Any, value: Any) -> None: ...
        def __len__(self) -> int: ...


class Phase(Parameters, kw_only=False):
    """A stretch of a trial: `cycles` long, or shorter if the signal `until` becomes non-zero."""

    name: str
    """Unique in its schedule."""
    cycles: int = param(low=1, high=10**7)
    """How long it lasts, unless it is ended early."""
    until: Signal | None = None
    """Ends this phase alone. It is set to 0 when the phase starts."""
    role: str | None = None
    """What mechanisms know it as besides its name, such as "minus" or "plus"."""
    only: tuple[str, ...] = ()
    """The layers and signals that run in it, with the projections into them. By default, all."""

    positional = ("name", "cycles")

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,) if self.role in (None, self.name) else (self.name, str(self.role))

    def runs(self, part: Part) -> bool:
        owner = part.receiver if isinstance(part, Projection) else part
        return not self.only or owner.name in self.only


class Layer(Part, kw_only=False):
    """Named units in the shape (rows, columns), or (pool rows, pool columns, rows, columns).

    A number n stands for (1, n). Units count in row-major order, so each pool is one run.
    """

    shape: Shape = param(low=0, fixed=True)
    """Rows and columns, after those of the pools if it has any."""
    grows: bool = param(False, fixed=True)
    """Whether each pool, a single row, may gain one unit a trial. It may start with none."""
    room: int = param(0, low=0, fixed=True)
    """If it grows, units per pool to set aside at the start. Outgrowing them takes about 5 ms."""
    labels: tuple[str, ...] = ()
    """A name for each unit, for figures."""
    origin: Literal["upper", "lower"] | None = None
    """Where figures put row 0: at the top, until one of Emergent's files gives it "lower"."""
    neuron: Mechanism | None = None
    """Computes the units' activity."""
    inhibition: Mechanism | None = None
    """Inhibition that all the layer's units share."""

    positional = ("name", "shape")
    schedule: ClassVar[tuple[Phase, ...]] = ()
    """The trial that this kind of layer expects, used if the network sets none."""

    def _assign(self, name: str, value: Any) -> None:
        if name == "shape":
            value = (value,) if isinstance(value, numbers.Integral) else value
            value = checked(value, tuple[int, ...], f"The shape of {self.name}")
            value = (1, *value) if len(value) == 1 else value
        super()._assign(name, value)

    def validate(self) -> None:
        super().validate()
        if len(self.shape) not in (2, 4) or 0 in self.shape[: -1 if self.grows else None]:
            raise ValidationError(
                f"{self.name} needs the shape (rows, columns) or (pool rows, pool columns, rows, "
                f"columns), each at least 1, not {self.shape}."
            )
        if self.grows and self.shape[-2] != 1:
            raise ValidationError(f"{self.name} grows, so a pool must be one row: {self.shape}.")
        if self.room and not self.grows:
            raise ValidationError(f"{self.name} needs grows=True to make use of `room`.")
        if self.labels and len(self.labels) != self.size:
            raise ValidationError(
                f"{self.name} has {self.size} units but {len(self.labels)} labels."
            )

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def pools(self) -> int:
        return math.prod(self.shape[:-2])

    @property
    def pool_size(self) -> int:
        return math.prod(self.shape[-2:])

    def incoming_defaults(self) -> dict[str, Any]:
        """Return the mechanisms of a projection into this layer, where `connect` names none."""
        return {}

    def resize(self, units_per_pool: int) -> None:
        """Set the length of a growing layer's last axis. Only a simulator's own copy does so."""
        vars(self)["shape"] = (*self.shape[:-1], units_per_pool)


class Projection(Part):
    """Synapses from one layer to another. `Network.connect` makes one."""

    sender: Layer = param(fixed=True)
    """The layer whose activity it carries."""
    receiver: Layer = param(fixed=True)
    """The layer that gets it."""
    pattern: Pattern = param(Full, fixed=True)
    """Which synapses exist."""
    weights: FirstWeights | float | None = param(Uniform, fixed=True)
    """How the weights start: a rule, one value for all, or None for a projection that has none."""
    scale: float = param(1.0, low=0)
    """Multiplies the input (Emergent's WtScale.Abs)."""
    relative: float = param(1.0, low=0)
    """Its share among the projections into the same layer (Emergent's WtScale.Rel)."""
    scale_by: dict[str, float] = param(dict, low=0)
    """Factors on `scale`, by phase. The key "test" stands for a trial that does not learn."""
    relative_by: dict[str, float] = param(dict, low=0)
    """Likewise for `relative`, and so for the shares of the other projections into the layer."""
    transmission: Mechanism | None = None
    """How activity acts on the receiver."""
    rule: Mechanism | None = None
    """The learning rule. None keeps the weights as they are."""

    def strengths(self, phase: Phase, learning: bool) -> tuple[float, float]:
        """Return `scale` and `relative` as they are in a phase."""
        keys = phase.names if learning else (*phase.names, TESTING)
        return (
            self.scale * math.prod(self.scale_by.get(key, 1) for key in keys),
            self.relative * math.prod(self.relative_by.get(key, 1) for key in keys),
        )

    @property
    def effect(self) -> str:
        """Excitatory, inhibitory or modulatory, as its transmission declares."""
        return getattr(self.transmission, "effect", "excitatory")


def four_axes(shape: Sequence[int]) -> tuple[int, ...]:
    """Return a shape as (pool rows, pool columns, rows, columns)."""
    return (1, 1, *shape)[-4:]

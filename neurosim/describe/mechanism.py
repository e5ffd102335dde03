"""The one interface of neuron models, inhibition and learning rules, built in or a user's."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from neurosim.describe.parameters import Parameters
from neurosim.errors import UnknownNameError, ValidationError

if TYPE_CHECKING:
    from neurosim.describe.network import Network

CYCLE_STAGES = ("send", "transmit", "integrate", "inhibit", "activate", "modulate")
PHASE_STAGES = ("phase_start", *CYCLE_STAGES, "phase_end")
OPENING_STAGES = ("present", "trial_start")
STAGES = (*OPENING_STAGES, *PHASE_STAGES, "trial_end", "learn", "change")
SCOPES = ("unit", "pool", "one", "synapse", "sender", "receiver")

View: TypeAlias = Any
"""What a kernel sees of a layer, a projection or the clock: its arrays and sizes, by name."""

Function = TypeVar("Function", bound=Callable[..., None])


class Site(NamedTuple):
    """Where a mechanism sits: in a slot of a layer, projection or signal."""

    network: Network
    part: Any
    slot: str

    @property
    def address(self) -> str:
        return f"{self.part.name}.{self.slot}"


class Reference(NamedTuple):
    """A variable of some part of the network, for a `derived` value to point at."""

    part: Any
    variable: str


@dataclass(eq=False)
class Variable:
    """Declares state that a mechanism keeps. Kernels see it as a flat array.

    Args:
        scope: One value per "unit" or "pool" of a layer; per "synapse", "sender" or "receiver"
            of a projection; or just "one". Or a function `(mechanism, site) -> shape`.
        initial: A number, the name of a parameter, or a function `(mechanism, rng) -> values`.
        dtype: The NumPy type of the values.
        when: The name of a switch. The variable is empty while that is off.
        follows: `(other, function)`: whenever the part's variable `other` is set from Python,
            this one becomes `function(mechanism, its values)`, element by element.
        activity: Whether a lesion silences it.
        summed: Whether it is an input. Each other mechanism that sets it then sets a share of its
            own, and the variable is the sum of those.
        clamped_with: A variable of the same part. A clamp on that holds this one too.
        learned: Whether it outlasts `reset_activity`. By default only synapses' values do.
        logged: Whether it is a column of the trial table. NaN then means "not on this trial".
        working: Whether it is only of use to kernels. It is then not checked, and not kept up
            while nothing reads or records it.
        checked: Whether a NaN or infinity in it stops the run. Synapses are checked through
            the units that they drive.
    """

    scope: str | Callable[[Any, Site], tuple[int, ...]]
    initial: float | str | Callable[[Any, np.random.Generator], ArrayLike] = 0
    _: KW_ONLY
    dtype: DTypeLike = np.float32
    when: str | None = None
    follows: tuple[str, Callable[[Any, Any], ArrayLike]] | None = None
    activity: bool = False
    summed: bool = False
    clamped_with: str | None = None
    learned: bool | None = None
    logged: bool = False
    working: bool = False
    checked: bool = True

    def __post_init__(self) -> None:
        if not callable(self.scope) and self.scope not in SCOPES:
            raise UnknownNameError("A variable cannot have the scope", self.scope, SCOPES)

    @property
    def is_learned(self) -> bool:
        return self.scope == "synapse" if self.learned is None else self.learned

    def __get__(self, instance: object, owner: type) -> Any:
        return self  # typed as Any, since inside a kernel the name means the array


def random_stream() -> Variable:
    """Declare a mechanism's own random state, for `kernels.uniform` and `kernels.normal`."""
    return Variable(
        "one", lambda _, rng: rng.integers(2**64, dtype=np.uint64), dtype=np.uint64, learned=True
    )


@dataclass(frozen=True)
class Fed:
    """A class attribute that tells a kernel whether an input of its mechanism is in use.

    It is 0 while the variable is at its first value, and nothing else writes or clamps it.
    """

    variable: str

    def __get__(self, instance: object, owner: type) -> Any:
        return self  # typed as Any, since inside a kernel the name means the number


@dataclass(frozen=True)
class Timing:
    stage: str
    during: str | tuple[str, ...] | Callable[[Any], str | tuple[str, ...]] | None
    when: str | None
    parallel: bool

    def phases(self, mechanism: Mechanism) -> tuple[str, ...] | None:
        names = self.during(mechanism) if callable(self.during) else self.during
        return (names,) if isinstance(names, str) else names


def kernel(
    stage: str,
    *,
    during: str | tuple[str, ...] | Callable[[Any], str | tuple[str, ...]] | None = None,
    when: str | None = None,
    parallel: bool = False,
) -> Callable[[Function], Function]:
    """Mark a method as compiled code that runs at a stage of every trial, phase or cycle.

    The method asks for what it needs by naming its arguments: `self`, `clock`, `layer`,
    `projection`, `sender`, `receiver`, `signal`, or any attribute of `self` that holds a layer.

    Args:
        stage: One of `STAGES`. Stack the decorator to run at several. "change" comes when a value
            that the kernel reads is changed in mid-trial.
        during: The phases that it runs in, or a function of the mechanism that names them.
        when: The name of a switch. The kernel is left out while that is off.
        parallel: Promises that a projection's kernel writes only to that projection and its
            receiver, and reads nothing that this stage writes elsewhere. Threads may then share it.
    """
    if stage not in STAGES:
        raise UnknownNameError("A kernel cannot run at the stage", stage, STAGES)
    if during is not None and stage not in PHASE_STAGES:
        raise ValidationError(f"The stage {stage!r} lies outside the phases, so drop `during`.")

    def mark(function: Function) -> Function:
        vars(function).setdefault("timings", []).append(Timing(stage, during, when, parallel))
        return function

    return mark


@dataclass(frozen=True)
class _Derived:
    compute: Callable[[Any, Site], Any]


def derived(method: Callable[[Any, Site], Any]) -> Any:
    """Like `property`, for a value that depends on the mechanism's place in the network."""
    return _Derived(method)


class Mechanism(Parameters):
    """Parameters, variables and kernels, in one unit that plugs into a slot."""

    writes: ClassVar[tuple[str, ...]] = ()
    """The parameters that hold the signals which it sends. It only reads the others."""
    overrides: ClassVar[tuple[str, ...]] = ()
    """Variables of other mechanisms that it means to overwrite, whoever else sets them."""
    retired: ClassVar[tuple[str, ...]] = ()
    """Variables that earlier checkpoints hold, and that it no longer needs."""

    def check(self, site: Site) -> None:
        """Raise a ValidationError if the mechanism cannot work at this site."""

    def used_up(self) -> tuple[str, ...]:
        """Return the parameters that the first trial uses up, so that a later change is refused."""
        return ()

    def value(self, name: str, site: Site) -> Any:
        """Return a parameter, property or derived value."""
        if not hasattr(type(self), name) and name not in self.fields():
            known = [*self.fields(), *(each for each in dir(self) if each not in dir(Mechanism))]
            raise UnknownNameError(f"{type(self).__name__} has no attribute", name, known)
        found = getattr(self, name)
        try:
            return found.compute(self, site) if isinstance(found, _Derived) else found
        except AttributeError as error:  # as when a slot that it looks into is empty
            label = f"{type(self).__name__} at {site.address}"
            raise ValidationError(f"{label} cannot work out its {name}: {error}") from error

    @classmethod
    @functools.cache
    def variables(cls) -> dict[str, Variable]:
        return {name: v for name, v in _members(cls).items() if isinstance(v, Variable)}

    @classmethod
    @functools.cache
    def kernels(cls) -> list[tuple[Callable[..., None], Timing]]:
        members = _members(cls).values()
        return [(each, timing) for each in members for timing in getattr(each, "timings", ())]


def _members(cls: type) -> dict[str, Any]:
    """Class attributes in the order of their first definition, base classes first."""
    return {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}

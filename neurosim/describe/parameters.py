"""Groups of parameters that are declared once and checked on every assignment."""

import copy
import dataclasses
import functools
import inspect
import math
import numbers
import types
import typing
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, dataclass_transform

import numpy as np

from neurosim.describe.edits import Edits, frozen
from neurosim.errors import UnknownNameError, ValidationError, suggest

_FLOAT32_MAX = float(np.finfo(np.float32).max)
WATCHED = "_watched"
"""Where `watching` keeps the values that it took out of a group, and the log of their reads."""


def param(
    default: Any = dataclasses.MISSING,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    above: float = -math.inf,
    fixed: bool = False,
) -> Any:
    """Declare a parameter with bounds: `low <= value <= high` and `value > above`.

    A `fixed` parameter is used up when a simulator is built, so a later change is refused.
    A class or function given as the default is called afresh for each owner.
    """
    rules = {"low": low, "high": high, "above": above, "fixed": fixed}
    if callable(default):
        return dataclasses.field(default_factory=default, metadata=rules)
    return dataclasses.field(default=default, metadata=rules)


class _Fallback:
    """Answers for a parameter that no group holds: on the class, or while it is watched."""

    def __init__(self, name: str, default: Any) -> None:
        self._name, self._default = name, default

    def __get__(self, group: Any, owner: type) -> Any:
        held = () if group is None else vars(group).get(WATCHED)
        if held and self._name in held[0]:
            held[1].add((id(group), self._name))
            return held[0][self._name]
        if self._default is dataclasses.MISSING:
            raise AttributeError(self._name)
        return self._default


@dataclass_transform(kw_only_default=True, eq_default=False)
class Parameters:
    """A dataclass whose fields are checked against their annotations and bounds."""

    positional: ClassVar[tuple[str, ...]] = ()
    unused: ClassVar[tuple[str, ...]] = ()
    """Inherited parameters and variables that would do nothing here, and so cannot be set."""

    __hash__: ClassVar[Any]  # by identity; declared so that classes can be cache keys

    def __init_subclass__(cls, kw_only: bool = True) -> None:
        # `kw_only` is read by type checkers; `positional` decides at run time.
        dataclasses.dataclass(cls, kw_only=True, eq=False, init=False, repr=False)
        fields = vars(cls)["__dataclass_fields__"]
        for name in (field.name for field in dataclasses.fields(cls)):  # type: ignore[arg-type]
            if name in vars(cls) and name not in inspect.get_annotations(cls):  # a new default
                fields[name] = copy.copy(fields[name])
                fields[name].default = vars(cls)[name]
                fields[name].default_factory = dataclasses.MISSING
            setattr(cls, name, _Fallback(name, fields[name].default))

    def __init__(self, *leading: Any, **values: Any) -> None:
        by_position = dict(zip(self.positional, leading, strict=False))
        if len(leading) > len(by_position) or by_position.keys() & values.keys():
            raise ValidationError(
                f"{type(self).__name__} takes {', '.join(self.positional) or 'nothing'} by "
                f"position, and these by name: {', '.join(self.fields())}."
            )
        values = by_position | values
        for name, value in values.items():
            self._assign(name, value)
        for name, field in self.fields().items():
            if name in values:
                continue
            if field.default_factory is not dataclasses.MISSING:
                self._assign(name, field.default_factory())
            elif field.default is not dataclasses.MISSING:
                vars(self)[name] = _checked_default(type(self), name)
            else:
                raise ValidationError(f"{type(self).__name__} needs a value for {name!r}.")
        self.validate()

    def validate(self) -> None:
        """Raise a ValidationError if the parameters contradict each other."""

    @classmethod
    def fields(cls) -> dict[str, dataclasses.Field[Any]]:
        return _fields(cls)

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.fields()}

    def replace(self, **changes: Any) -> typing.Self:
        """Return a copy with some values changed."""
        twin = object.__new__(type(self))
        vars(twin).update(self.values())
        for name, value in changes.items():
            twin._assign(name, value)
        twin.validate()
        return twin

    def __setattr__(self, name: str, value: Any) -> None:
        before = dict(vars(self))
        self._assign(name, value)
        try:
            self.validate()
        except Exception:
            vars(self).update(before)
            raise
        Edits.note(self, name)

    def _assign(self, name: str, value: Any) -> None:
        if name in self.unused:
            raise UnknownNameError(f"{name} would have no effect on a {type(self).__name__}.")
        if name not in self.fields():
            raise UnknownNameError(f"{type(self).__name__} has no parameter", name, self.fields())
        value = _checked_field(type(self), name, value)
        vars(self)[name] = frozen(value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An older pickle lacks the parameters that have been added since."""
        vars(self).update(state)
        for name, field in self.fields().items():
            if name not in state and field.default_factory is not dataclasses.MISSING:
                vars(self)[name] = frozen(field.default_factory())
            elif name not in state:
                vars(self)[name] = field.default

    def __deepcopy__(self, memo: dict[int, Any]) -> typing.Self:
        twin = memo[id(self)] = object.__new__(type(self))
        for name, value in self.values().items():
            nested = isinstance(value, (Parameters, dict, tuple, list))  # all else is read-only
            vars(twin)[name] = copy.deepcopy(value, memo) if nested else value
        return twin

    def __repr__(self) -> str:
        changed = [
            f"{name}={_text(value)}"
            for name, value in self.values().items()
            if _text(value) != _default_text(self.fields()[name])
        ]
        return f"{type(self).__name__}({', '.join(changed)})"


class Named(Parameters, kw_only=False):
    """A member of a network. Other parameters refer to it; they do not own it."""

    name: str = param(fixed=True)
    """Unique in its network. Addresses start with it."""


def _text(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"<array {value.shape}>"
    return repr(value.name if isinstance(value, Named) else value)


def _brief(value: Any) -> str:
    text = _text(value)
    return f"a {type(value).__name__}" if "\n" in text or len(text) > 200 else text


def _default_text(field: dataclasses.Field[Any]) -> str:
    factory = field.default_factory
    return repr(field.default if factory is dataclasses.MISSING else factory())


@functools.cache
def _fields(cls: Any) -> dict[str, dataclasses.Field[Any]]:
    fields = () if cls is Parameters else dataclasses.fields(cls)
    return {field.name: field for field in fields if field.name not in cls.unused}


def _checked_field(cls: type, name: str, value: Any) -> Any:
    annotation, label, bounds = _rules(cls, name)
    return checked(value, annotation, label, **bounds)


@functools.cache
def _rules(cls: type, name: str) -> tuple[Any, str, dict[str, float]]:
    bounds = {key: rule for key, rule in _fields(cls)[name].metadata.items() if key != "fixed"}
    return _annotations(cls)[name], f"{cls.__name__}.{name}", bounds


@functools.cache
def _checked_default(cls: type, name: str) -> Any:
    return _checked_field(cls, name, _fields(cls)[name].default)


@functools.cache
def _annotations(cls: type) -> dict[str, Any]:
    return typing.get_type_hints(cls)


def checked(value: Any, annotation: Any, label: str, **rules: Any) -> Any:
    """Return `value` as the annotated type, or say what is wrong with it."""
    if type(value) is annotation in (float, int):
        return _checked_number(value, annotation, label, **rules)
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        if value is None and types.NoneType in arguments:
            return None
        *others, last = (option for option in arguments if option is not types.NoneType)
        for option in others:
            try:
                return checked(value, option, label, **rules)
            except ValidationError:
                continue
        return checked(value, last, label, **rules)
    if origin is Literal:
        if value not in arguments:
            raise ValidationError(
                f"{label} cannot be {value!r}. {suggest(value, map(str, arguments))}"
            )
        return value
    if origin is tuple:
        if not isinstance(value, tuple | list | range | np.ndarray):
            raise ValidationError(f"{label} must be a tuple or list, not {_brief(value)}.")
        kinds = [arguments[0]] * len(value) if arguments[-1] is Ellipsis else arguments
        if len(kinds) != len(value):
            raise ValidationError(f"{label} must have {len(kinds)} items, not {len(value)}.")
        return tuple(checked(v, kind, label, **rules) for v, kind in zip(value, kinds, strict=True))
    if origin is dict and arguments[1:] == (float,):
        pairs = checked(value, Mapping, label).items()
        return {
            checked(k, arguments[0], label): checked(v, float, label, **rules) for k, v in pairs
        }
    if annotation in (float, int, bool) and isinstance(value, np.ndarray) and not value.ndim:
        value = value.item()
    if annotation in (float, int):
        return _checked_number(value, annotation, label, **rules)
    if annotation is bool and isinstance(value, np.bool_):
        return bool(value)
    if annotation is not Any and not isinstance(value, origin or annotation):
        wanted = "True or False" if annotation is bool else f"of type {annotation.__name__}"
        is_class = isinstance(value, type) and issubclass(value, origin or annotation)
        hint = f" Write {value.__name__}(), with brackets." if is_class else ""
        raise ValidationError(f"{label} must be {wanted}, not {_brief(value)}.{hint}")
    return value


def _checked_number(
    value: Any,
    kind: type,
    label: str,
    low: float = -math.inf,
    high: float = math.inf,
    above: float = -math.inf,
) -> float:
    accepted: type = numbers.Integral if kind is int else numbers.Real
    if type(value) is not kind and (isinstance(value, bool) or not isinstance(value, accepted)):
        wanted = "a whole number" if kind is int else "a number"
        raise ValidationError(f"{label} must be {wanted}, not {_brief(value)}.")
    number = kind(value)
    if not abs(number) <= (2**63 - 1 if kind is int else _FLOAT32_MAX):
        raise ValidationError(f"{label} must be a finite number, not {number}.")
    if number < low:
        demand = f"at least {low}"
    elif number > high:
        demand = f"at most {high}"
    elif number <= above:
        demand = f"above {above}"
    else:
        return number
    raise ValidationError(f"{label} must be {demand}, not {number}.")

"""Settings: declared by a function's keywords, and given as values, text or a TOML file."""

import dataclasses
import inspect
import tomllib
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from neurosim.describe.parameters import checked
from neurosim.describe.sheets import flattened
from neurosim.errors import ValidationError

_WORDS = {"true": True, "yes": True, "false": False, "no": False, "none": None}


class Text(str):
    """A value as typed on the command line, whose type only its setting knows."""


@dataclasses.dataclass(frozen=True)
class Setting:
    name: str
    kind: Any
    default: Any
    bounds: Mapping[str, Any]

    @property
    def required(self) -> bool:
        return self.default is dataclasses.MISSING

    @property
    def alternatives(self) -> tuple[Any, ...]:
        is_union = typing.get_origin(self.kind) in (types.UnionType, typing.Union)
        return typing.get_args(self.kind) if is_union else (self.kind,)

    @property
    def choices(self) -> list[Any]:
        literals = (kind for kind in self.alternatives if typing.get_origin(kind) is Literal)
        flags = [False, True] if bool in self.alternatives else []
        return [choice for kind in literals for choice in typing.get_args(kind)] + flags

    def accept(self, value: Any) -> Any:
        """Return `value` as this setting's type, or say what is wrong with it."""
        if isinstance(value, Text):
            value = self._read(str(value))
        if Path in self.alternatives and isinstance(value, str | Path):
            if value == "" or not Path(value).expanduser().exists():
                raise ValidationError(f"Setting {self.name}: there is no file {str(value)!r}.")
            value = Path(value).expanduser()
        if self.kind is int and isinstance(value, float):
            raise ValidationError(
                f"Setting {self.name} must be a whole number, not {value}. To allow fractions, "
                f"declare it as `{self.name}: float`."
            )
        return checked(value, self.kind, f"Setting {self.name}", **self.bounds)

    def _read(self, text: str) -> Any:
        for choice in sorted(self.choices, key=lambda choice: as_text(choice) != text):
            if as_text(choice).lower() == text.lower():
                return choice
        value = from_text(text)
        if value is None and types.NoneType in self.alternatives:
            return None
        return text if {str, Path} & set(self.alternatives) else value

    def __str__(self) -> str:
        """Such as `lesion=none|pfc`, with the default first."""
        defaults = [] if self.required else [as_text(self.default)]
        holders = {int: "N", float: "X", str: "TEXT", Path: "PATH"}
        others = [holders[kind] for kind in self.alternatives if kind in holders]
        shown = dict.fromkeys([*defaults, *map(as_text, self.choices), *others])
        return f"{self.name}={'|'.join(shown)}"


def declared_settings(function: Callable[..., Any]) -> dict[str, Setting]:
    """Return a function's parameters other than `seed`. An untyped one has its default's type."""
    parameters = dict(inspect.signature(function).parameters)
    if parameters.pop("seed", None) is None:
        raise ValidationError(
            f"An experiment needs a `seed` parameter, as in def {function.__name__}(seed, gi=1.8)."
        )
    hints = typing.get_type_hints(function)
    settings = {}
    for name, parameter in parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise ValidationError(f"Each setting of {function.__name__} needs a keyword: {name}.")
        if name in ("epoch", "failed", "failure"):
            raise ValidationError(f"The tables have a column {name!r}. Rename that setting.")
        default, bounds = parameter.default, {}
        if isinstance(default, dataclasses.Field):
            bounds = {key: default.metadata[key] for key in ("low", "high", "above")}
            default = default.default
        elif default is parameter.empty:
            default = dataclasses.MISSING
        implied = Path if isinstance(default, Path) else type(default)
        kind = hints.get(name, implied if implied in (bool, int, float, str, Path) else Any)
        settings[name] = Setting(name, kind, default, bounds)
    return settings


def from_text(text: str) -> Any:
    """Read a number, a flag, `none` or a bracketed list. Anything else stays text."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text[:1] + text[-1:] in ("[]", "()"):
        return tuple(from_text(item) for item in _split(text[1:-1]) if item)
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text


def as_text(value: Any) -> str:
    """Write a value as it is typed on the command line."""
    if isinstance(value, tuple | list):
        return f"[{','.join(map(as_text, value))}]"
    return str(value).lower() if isinstance(value, bool | None) else str(value)


def as_plain(value: Any) -> Any:
    """Return a value as a table's cell: a number or a flag, or else text."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float) else as_text(value)


def parse_assignments(assignments: Iterable[str]) -> dict[str, list[Text]]:
    """Read options of the form `key=a,b`."""
    settings = {}
    for assignment in assignments:
        key, _, values = (part.strip() for part in assignment.partition("="))
        items = _split(values)
        if not key or not all(items):
            raise ValidationError(f"--set takes key=value or key=a,b, not {assignment!r}.")
        if key in settings:
            raise ValidationError(f"{key} is set twice. To sweep it, write --set {key}=a,b.")
        settings[key] = [Text(item.replace("\\,", ",")) for item in items]
    return settings


def write_assignment(key: str, values: Iterable[Any]) -> str:
    texts = (
        as_text(value) if isinstance(value, tuple) else as_text(value).replace(",", "\\,")
        for value in values
    )
    return f"{key}={','.join(texts)}"


def _split(text: str) -> list[str]:
    """Split at each comma that is neither inside brackets nor after a backslash."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "[(") - (character in "])")
        if character == "," and depth <= 0 and not items[-1].endswith("\\"):
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items]


def read_settings(path: Path, declared: Mapping[str, Setting]) -> dict[str, Any]:
    """Read a TOML file. Its tables become dotted addresses, and its paths start at its folder."""
    try:
        settings = _flatten(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError) as error:
        raise ValidationError(f"Cannot read settings from {path}: {error}") from None
    if not settings:
        raise ValidationError(f"{path} sets nothing. Write a line for each setting: runs = 10")
    for key, given in settings.items():
        if key in declared and Path in declared[key].alternatives:
            settings[key] = [
                path.parent / Path(value).expanduser() if isinstance(value, str) else value
                for value in (given if isinstance(given, list) else [given])
            ]
    return settings


def _flatten(table: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in flattened(table):
        if key in flat:
            raise ValueError(f"{key} is set twice")
        flat[key] = value
    return flat

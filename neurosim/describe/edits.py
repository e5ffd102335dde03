"""Every edit to a description is an assignment, and is logged, so that no simulator misses one."""

import threading
from typing import Any, ClassVar

import numpy as np

from neurosim.errors import ValidationError


class Edits:
    """A log of the latest edits to any description, so that a simulator need not search."""

    latest: ClassVar[int] = 0
    _edited: ClassVar = [(0, "")] * 256
    _lock: ClassVar = threading.Lock()

    @classmethod
    def note(cls, edited: object, name: str = "") -> None:
        with cls._lock:
            cls._edited[cls.latest % len(cls._edited)] = id(edited), name
            cls.latest += 1

    @classmethod
    def since(cls, mark: int) -> set[tuple[int, str]] | None:
        """Return the ids and names edited after `latest` was this, or None if it forgot."""
        with cls._lock:
            size = len(cls._edited)
            marks = range(mark, cls.latest)
            return {cls._edited[each % size] for each in marks} if len(marks) <= size else None


def _refuse(self: object, *_: Any, **__: Any) -> Any:
    """No simulator would notice a change made inside a parameter."""
    raise ValidationError("A parameter cannot be changed in place. Assign a new value instead.")


class FrozenDict(dict[str, Any]):
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


class FrozenList(list[Any]):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = append = clear = extend = _refuse
    insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)


def frozen(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.flags.writeable:
        value = value.copy()
        value.flags.writeable = False
    if type(value) is dict:
        return FrozenDict(value)
    return FrozenList(value) if type(value) is list else value

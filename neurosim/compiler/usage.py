"""What a kernel does with its arguments. It is worked out once, and kept beside compiled code."""

import json
from dataclasses import dataclass, field

from neurosim.compiler import cache, source
from neurosim.errors import ValidationError

Path = tuple[str, ...]
"""An argument's name, and then attributes: ("layer", "act") or ("self", "rate", "gain")."""


@dataclass
class Usage:
    names: set[Path] = field(default_factory=set)
    """Every attribute that it mentions."""
    reads: set[Path] = field(default_factory=set)
    """Arrays whose values, as it finds them, bear on something else."""
    rereads: set[Path] = field(default_factory=set)
    """Arrays whose values do so after it has set them itself."""
    sets: set[Path] = field(default_factory=set)
    """x[i] = y"""
    adds: set[Path] = field(default_factory=set)
    """x[i] += y"""
    updates: set[Path] = field(default_factory=set)
    """x[i] = f(x[i])"""
    guesses: set[Path] = field(default_factory=set)
    """In place of all the others, for code that only the interpreter can run."""


_known: dict[str, Usage] = {}


def of(function: source.Function, label: str) -> Usage:
    code = source.read(function)
    if code.digest not in _known:
        name = cache.name_for("usage", code.digest)
        stored = cache.kept(name, lambda: _as_json(_worked_out(code, label)))
        paths = {kind: set(map(tuple, each)) for kind, each in json.loads(stored).items()}
        _known[code.digest] = Usage(**paths)
    if _known[code.digest].guesses and not cache.INTERPRETED:
        _worked_out(code, label)
    return _known[code.digest]


def _worked_out(code: source.Source, label: str) -> Usage:
    from neurosim.compiler import dataflow, native

    try:
        return dataflow.follow(code.function)
    except Exception as error:  # Numba has no one kind for this
        if not cache.INTERPRETED:
            raise ValidationError(native.refusal(code.function, label, error)) from error
    sources = [code]
    for each in sources:  # which grows on the way
        sources += each.helpers
    arguments = code.function.__code__.co_varnames[: code.function.__code__.co_argcount]
    return Usage(guesses={(a, name) for a in arguments for each in sources for name in each.names})


def _as_json(usage: Usage) -> bytes:
    return json.dumps({kind: sorted(paths) for kind, paths in vars(usage).items()}).encode()

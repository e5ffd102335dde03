"""Works out a kernel's effects once, and keeps them beside compiled code."""

import json

from neurosim.compiler import cache, source
from neurosim.compiler.effects import Usage
from neurosim.errors import ValidationError

_known: dict[str, Usage] = {}


def of(code: source.Source, label: str) -> Usage:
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

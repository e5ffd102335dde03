"""Finds the variables that a kernel may change."""

import dis
import inspect
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from neurosim import Mechanism, Projection, Reference, Site
from neurosim.build import source
from neurosim.build.catalogue import Catalogue, Entry


def written(
    kernel: source.Function, mechanism: Mechanism, site: Site, catalogue: Catalogue
) -> Iterator[Entry]:
    arguments = inspect.signature(kernel).parameters
    for variable, name in sorted(_not_just_read(kernel)):
        # As in binding, a variable that is not named like an argument could be any of them.
        for argument in [variable] if variable in arguments else arguments:
            if argument == "self" and name in mechanism.variables():
                yield catalogue.find(f"{site.address}.{name}")
            elif argument == "self" and hasattr(type(mechanism), name):
                if isinstance(value := mechanism.value(name, site), Reference):
                    yield catalogue.of(*value)
            elif argument not in ("self", "clock"):
                part = _part(argument, mechanism, site)
                if name in catalogue.names(part):
                    yield catalogue.of(part, name)


def _part(argument: str, mechanism: Mechanism, site: Site) -> Any:
    if argument in ("layer", "projection", "signal") and not hasattr(mechanism, argument):
        return site.part
    if argument in ("sender", "receiver") and isinstance(site.part, Projection):
        return getattr(site.part, argument)
    return mechanism.value(argument, site)


def _not_just_read(function: source.Function) -> set[tuple[str, str]]:
    """Return each `x.name` that it or a helper uses other than by reading `x.name[i]`.

    An array that is renamed or passed on is among them, since it could be written from there.
    """
    code = [each for each in dis.get_instructions(function) if each.opname != "EXTENDED_ARG"]
    # `x.name` and `x.name[i]` start at the same place in the source.
    loaded, stored = (
        {_start(each) for each in code if each.opname == opname}
        for opname in ("BINARY_SUBSCR", "STORE_SUBSCR")
    )
    uses = {
        (str(np.ravel(owner.argval)[-1]), each.argval)  # newer Pythons load two variables at once
        for owner, each in itertools.pairwise(code)
        if each.opname == "LOAD_ATTR" and _start(each) not in loaded - stored
    }
    helpers = filter(source.is_helper, source.read(function).outside.values())
    return uses.union(*(_not_just_read(each) for each in helpers if each is not function))


def _start(instruction: Any) -> tuple[int, int]:
    return instruction.positions.lineno, instruction.positions.col_offset

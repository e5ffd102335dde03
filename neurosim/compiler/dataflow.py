"""Follows a kernel's arguments through Numba's view of its code, and through its helpers.

A path such as ("layer", "act") names an attribute of an argument. Each local variable gets the set
of all that it may hold, whichever way the branches go.
"""

import functools
import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numba.core import compiler, ir
from numba.core.analysis import compute_cfg_from_blocks

from neurosim.compiler import source
from neurosim.compiler.effects import Path, Usage

_SUMS = (operator.add, operator.iadd, operator.sub, operator.isub)
_INDEXING = ("getitem", "static_getitem")
_PASSING = ("cast", "exhaust_iter", "getiter", "iternext", "pair_first", "pair_second")
_VIEWS = ("reshape", "ravel", "view", "transpose")


class _Place(NamedTuple):
    """An argument or one of its attributes. If `indexed`, an element or a row of that."""

    path: Path
    indexed: bool = False


class _Derived(NamedTuple):
    """A number that depends on an array: as the kernel found it, or else as it set it."""

    source: Path
    found: bool
    kind: str = "derived"


class _Outside(NamedTuple):
    """A global or closure variable."""

    name: str


class _Item(NamedTuple):
    """What one place in a tuple holds."""

    position: int
    held: Any
    kind: str = "item"


Held = frozenset[Any]
_NOTHING: Held = frozenset()


def follow(function: source.Function) -> Usage:
    usage, code = Usage(), function.__code__
    arguments = {
        name: frozenset([_Place((name,))]) for name in code.co_varnames[: code.co_argcount]
    }
    _Call(function, arguments, usage, set(), _NOTHING).run()
    return usage


class _Call:
    """One call of a function, which the `conditions`, a set of branches taken, lead to.

    `overwritten` has each path that has been set by now, with the conditions under which it was.
    """

    def __init__(
        self,
        function: source.Function,
        arguments: dict[str, Held],
        usage: Usage,
        overwritten: set[tuple[Path, Held]],
        conditions: Held,
    ) -> None:
        self._source, self._arguments, self._usage = source.read(function), arguments, usage
        self._code, self._branches = _parsed(self._source)
        self._overwritten = overwritten
        self._conditions = self._at_entry = conditions
        self._held: dict[str, Held] = {}
        self._results: dict[Any, tuple[Held, set[tuple[Path, Held]]]] = {}
        self._returned = _NOTHING

    def run(self) -> Held:
        """Go through the code until nothing more is learned, and return what it may return."""
        at_first, before = set(self._overwritten), None
        while before != self._held:
            before = dict(self._held)
            self._overwritten &= at_first
            for label, block in sorted(self._code.blocks.items(), key=_position):
                self._conditions = self._at_entry | self._branches[label]
                for statement in block.body:
                    self._execute(statement)
        return self._returned

    def _execute(self, statement: Any) -> None:
        if isinstance(statement, ir.Assign):
            name = statement.target.name
            self._held[name] = self._held.get(name, _NOTHING) | self._evaluate(statement.value)
        elif isinstance(statement, ir.SetItem | ir.StaticSetItem):
            indices = [each for each in statement.list_vars() if each is not statement.target]
            for place in _places(self._of(statement.target)):
                self._write(place.path, _numbers(self._of(*indices)), statement.value)
        elif isinstance(statement, ir.Branch):
            self._use(self._of(statement.cond))
        elif isinstance(statement, ir.Return):
            self._returned |= self._of(statement.value)

    def _write(self, path: Path, inputs: Held, value: Any = None) -> None:
        own = {each for each in inputs if each.source == path}
        self._use(inputs - own)
        if not own:
            self._usage.sets.add(path)
            self._overwritten.add((path, self._conditions))
        elif self._is_sum_onto(path, value):
            self._usage.adds.add(path)
        else:
            self._usage.updates.add(path)

    def _is_sum_onto(self, path: Path, value: Any) -> bool:
        while isinstance(value, ir.Var) and len(self._code._definitions[value.name]) == 1:
            (value,) = self._code._definitions[value.name]
        is_sum = isinstance(value, ir.Expr) and "binop" in value.op and value.fn in _SUMS
        return is_sum and _Place(path, indexed=True) in self._of(value.lhs)

    def _use(self, held: Held) -> None:
        for each in _numbers(held):
            (self._usage.reads if each.found else self._usage.rereads).add(each.source)

    def _of(self, *variables: Any) -> Held:
        return _NOTHING.union(*(self._held.get(each.name, _NOTHING) for each in variables))

    def _evaluate(self, value: Any) -> Held:
        if isinstance(value, ir.Arg):
            return self._arguments.get(value.name, _NOTHING)
        if isinstance(value, ir.Global | ir.FreeVar):
            return frozenset([_Outside(value.name)])
        if isinstance(value, ir.Var):
            return self._of(value)
        if not isinstance(value, ir.Expr):
            return _NOTHING
        inputs = self._of(*value.list_vars())
        if value.op == "getattr":
            return frozenset(self._attribute(each, value.attr) for each in inputs)
        if value.op == "build_tuple":
            items = enumerate(map(self._of, value.items))
            return frozenset(_Item(n, _bare(each)) for n, held in items for each in held)
        if value.op in _INDEXING:
            return self._indexed(self._of(value.value), getattr(value, "index", None), inputs)
        if value.op in _PASSING:
            return (
                inputs | self._indexed(inputs, None, inputs) if value.op == "iternext" else inputs
            )
        if value.op == "call":
            return self._call(value)
        if value.op == "inplace_binop":
            for place in _places(self._of(value.lhs)):
                self._usage.updates |= set() if place.indexed else {place.path}
        return self._read(inputs)

    def _attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, _Outside):
            return _Outside(f"{owner.name}.{name}") if owner.name.count(".") < 8 else owner
        if isinstance(owner, _Place) and not owner.indexed and len(owner.path) < 8:
            self._usage.names.add((*owner.path, name))
            return _Place((*owner.path, name))
        return owner

    def _indexed(self, container: Held, index: Any, inputs: Held) -> Held:
        anywhere = not isinstance(index, int) or index < 0
        items = [each for each in container if isinstance(each, _Item)]
        picked = {each.held for each in items if anywhere or each.position == index}
        rows = {each._replace(indexed=True) for each in container if isinstance(each, _Place)}
        return frozenset(picked | rows) | self._read(inputs - {*items})

    def _read(self, held: Held) -> Held:
        """Return what a number depends on, if it is computed from these."""
        whole = {each.path for each in _places(held) if not each.indexed}
        gone = {path for path, given in self._overwritten if given <= self._conditions}
        return _numbers(held) | {_Derived(path, path not in gone) for path in whole}

    def _call(self, call: Any) -> Held:
        given = [self._of(each) for each in call.args]
        named = {name: self._of(each) for name, each in call.kws}
        rest = frozenset(map(_bare, self._of(call.vararg))) if call.vararg else _NOTHING
        inputs, result = rest.union(*given, *named.values()), _NOTHING
        for callee in self._of(call.func):
            if isinstance(callee, _Place):
                result |= self._call_method(callee, inputs)
            elif isinstance(callee, _Outside) and callee.name != "len":
                function = self._resolved(callee.name)
                if source.is_helper(function):
                    result |= self._call_helper(function, given, named, rest)
                    continue
                outputs = given[function.nin :] if isinstance(function, np.ufunc) else []
                for place in _places(named.get("out", _NOTHING).union(*outputs)):
                    self._write(place.path, self._read(inputs))
                passes_on = callee.name in ("enumerate", "zip", "iter")
                result |= inputs if passes_on else self._read(inputs)
            elif isinstance(callee, _Derived):
                result |= {callee}
        return result

    def _call_method(self, method: _Place, inputs: Held) -> Held:
        if method.indexed:  # of a row, or of a number
            return frozenset([method])
        owner, name = _Place(method.path[:-1]), method.path[-1]
        if name in ("fill", "sort"):
            self._write(owner.path, self._read(inputs if name == "fill" else frozenset([owner])))
        return frozenset([owner]) if name in _VIEWS else self._read(inputs | {owner})

    def _call_helper(self, helper: Any, given: list[Held], named: Any, rest: Held) -> Held:
        names = helper.__code__.co_varnames[: helper.__code__.co_argcount]
        arguments = dict.fromkeys(names, rest) | dict(zip(names, given, strict=False)) | named
        key = helper, frozenset(arguments.items()), frozenset(self._overwritten), self._conditions
        if key not in self._results:
            overwritten = set(self._overwritten)
            call = _Call(helper, arguments, self._usage, overwritten, self._conditions)
            self._results[key] = call.run(), overwritten
        result, overwritten = self._results[key]
        self._overwritten |= overwritten
        return result

    def _resolved(self, name: str) -> Any:
        if name in self._source.outside or "." not in name:
            return self._source.outside.get(name)
        owner, _, member = name.rpartition(".")
        return getattr(self._resolved(owner), member, None)


def _bare(held: Any) -> Any:
    return held.held if isinstance(held, _Item) else held


def _places(held: Held) -> Iterator[_Place]:
    return (each for each in map(_bare, held) if isinstance(each, _Place))


def _numbers(held: Held) -> Held:
    return frozenset(each for each in map(_bare, held) if isinstance(each, _Derived))


def _position(labelled: tuple[int, Any]) -> tuple[int, int]:
    return labelled[1].body[0].loc.line, labelled[0]


@functools.lru_cache(maxsize=256)
def _parsed(function: source.Source) -> tuple[Any, dict[int, Held]]:
    """Return a function's blocks of statements, and for each the branches that lead to it.

    A loop counts as always entered.
    """
    parsed = compiler.run_frontend(function.function, inline_closures=True)
    graph = compute_cfg_from_blocks(parsed.blocks)
    before = graph.dominators()
    ways = [
        way
        for block in parsed.blocks.values()
        if not any(each.op == "iternext" for each in block.find_exprs())
        and isinstance(block.terminator, ir.Branch)
        for way in block.terminator.get_targets()
        if len(list(graph.predecessors(way))) == 1
    ]
    return parsed, {
        label: frozenset((function.digest, way) for way in ways if way in before.get(label, ()))
        for label in parsed.blocks
    }

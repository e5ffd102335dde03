"""Packs an experiment with the user's code and values, so that each run can have its own copy.

Another process can unpack it without being able to import the user's files.
"""

import contextlib
import dataclasses
import functools
import importlib.util
import inspect
import io
import marshal
import pickle
import sys
import threading
import types
import typing
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

import cloudpickle

from neurosim.describe.parameters import Parameters
from neurosim.errors import ValidationError
from neurosim.experiment.patches import present_state
from neurosim.experiment.sources import is_neurosims, modules_lock, user_modules
from neurosim.record.recording import Recording
from neurosim.run.simulator import Simulator

_LOCKS = {type(threading.Lock()): "Lock", type(threading.RLock()): "RLock"}
_PROTOCOL = pickle.HIGHEST_PROTOCOL
_IMPORT_STATE = ("__builtins__", "__loader__", "__spec__", "__warningregistry__")


@dataclasses.dataclass(frozen=True)
class Packed:
    content: bytes
    unfiled_sources: list[str]
    """The text of the functions that no file holds, as in a notebook."""
    library_state: dict[str, str]


def pack(value: Any, script: dict[str, Any]) -> Packed:
    """Pack `value`. Of the globals `script`, only those that it uses come along."""
    with modules_lock:
        return _pack(value, script)


def _pack(value: Any, script: dict[str, Any]) -> Packed:
    content = io.BytesIO()
    pickler = _Pickler(content, script)
    try:
        with _by_value(pickler.whole_modules + pickler.script_modules):
            pickler.dump(value)
            # Modules are filled last, when the classes that their objects need are complete.
            while pickler.unfilled:
                pickler.dump(pickler.unfilled.pop())
            pickler.dump(None)
    except Exception as error:  # Objects refuse to be pickled with all sorts of exceptions.
        raise _cannot_copy(f"an object ({error})") from error
    return Packed(content.getvalue(), sorted(pickler.unfiled_sources), present_state())


def unpack(packed: Packed) -> tuple[Any, list[types.ModuleType]]:
    """Return a new copy of the value, and the copies of the user's modules in which it lives."""
    unpickler, modules = pickle.Unpickler(io.BytesIO(packed.content)), {}
    try:
        value = unpickler.load()
        for module, members in iter(unpickler.load, None):
            modules[id(module)] = module
            vars(module).update(members)
            if module.__name__ != "__main__" and (file := members.get("__file__")):
                module.__spec__ = importlib.util.spec_from_file_location(module.__name__, file)
    except ImportError as error:
        raise ValidationError(f"A library that the script uses is missing: {error}") from error
    except Exception as error:
        raise _cannot_copy(f"an object ({type(error).__name__}: {error})") from error
    return value, list(modules.values())


def _cannot_copy(what: str) -> ValidationError:
    return ValidationError(
        f"Each run gets its own copy of what the experiment uses, and {what} cannot be copied. "
        "Create it inside the experiment's function."
    )


@contextlib.contextmanager
def _by_value(modules: list[types.ModuleType]) -> Iterator[None]:
    already = cloudpickle.list_registry_pickle_by_value()
    added = {m.__name__: m for m in modules if m.__name__ in sys.modules.keys() - already}
    for module in added.values():
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added.values():
            cloudpickle.unregister_pickle_by_value(module)


class _Call:
    """Unpickles as the result of a call."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, script: dict[str, Any]) -> None:
        super().__init__(file, _PROTOCOL)
        self.unfilled: list[tuple[_Call, dict[str, Any]]] = []
        self.unfiled_sources: set[str] = set()
        self._modules = user_modules()
        self.whole_modules = list(self._modules.values())
        name = script.get("__name__", "__main__")
        own = sys.modules.get(name)
        self.script_modules = [own] if own and not is_neurosims(name) else []
        self._scripts = {id(vars(sys.modules["__main__"]))}
        self._scripts |= set() if is_neurosims(name) else {id(script)}
        self._namespaces = {id(vars(module)) for module in self.whole_modules} | self._scripts
        self._empty_modules: dict[int, _Call] = {}

    def reducer_override(self, value: Any) -> Any:
        if value is dataclasses.MISSING:  # in a class's fields, and compared by identity
            return getattr, (dataclasses, "MISSING")
        if isinstance(value, Path):  # Linux cannot unpickle a WindowsPath
            return Path, (value.as_posix(),)
        if isinstance(value, types.CodeType):  # cloudpickle would drop the name of its file
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, Simulator):  # Its own pickle would part it from the user's network.
            return object.__new__, (type(value),), value.__getstate__() | {"network": value.network}
        if isinstance(value, Recording):  # Its copy would not follow the simulator's.
            return _NotCopied, ("Recording",)
        if type(value) in _LOCKS:
            return _new_lock, (_LOCKS[type(value)],)
        if isinstance(value, types.ModuleType) and id(vars(value)) in self._namespaces:
            module = self._module(vars(value))
            if id(vars(value)) in self._scripts:
                self.unfilled.append((module, _members(vars(value))))
            return _same, (module,)
        if isinstance(value, types.FunctionType) and id(value.__globals__) in self._namespaces:
            self._module(value.__globals__)
            if "__file__" not in value.__globals__:
                with contextlib.suppress(OSError):
                    self.unfiled_sources.add(inspect.getsource(value.__code__))
        if isinstance(value, type(functools.cache(len))) and self._is_users(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        reduced = super().reducer_override(value)
        if isinstance(value, type):
            return self._as_new_class(value, reduced)
        is_object = not isinstance(value, types.FunctionType)
        return _reduced(value) if is_object and type(value) not in self.dispatch_table else reduced

    def _is_users(self, name: str) -> bool:
        return id(getattr(sys.modules.get(name), "__dict__", None)) in self._namespaces

    def _module(self, namespace: dict[str, Any]) -> _Call:
        """Return the module that stands for a namespace, and is its functions' globals too."""
        if id(namespace) not in self._empty_modules:
            name = namespace.get("__name__", "__main__")
            module = self._empty_modules[id(namespace)] = _Call(types.ModuleType, name)
            self.globals_ref[id(namespace)] = _Call(vars, module)
            members = _members(namespace)
            if id(namespace) in self._scripts:
                members = {k: v for k, v in members.items() if self._is_found_by_name(k, v)}
            elif parent := self._modules.get(name.rpartition(".")[0]):
                self._module(vars(parent))
            self.unfilled.append((module, members))
        return self._empty_modules[id(namespace)]

    def _is_found_by_name(self, name: str, value: Any) -> bool:
        """A checkpoint names the user's mechanisms, which the function need not mention."""
        if isinstance(value, types.ModuleType) and value.__name__ in self._modules:
            return any(map(self._is_users_mechanism, vars(value).values()))
        is_place = name in ("__file__", "__package__", "__path__")
        return is_place or self._is_users_mechanism(value)

    def _is_users_mechanism(self, value: Any) -> bool:
        is_group = isinstance(value, type) and issubclass(value, Parameters)
        return is_group and self._is_users(value.__module__)

    def _as_new_class(self, kind: type, reduced: Any) -> Any:
        """Given its tracking id, cloudpickle would overwrite the original class with the copy."""
        if reduced is NotImplemented or len(reduced) < 3:
            return reduced
        make, (*arguments, _tracking_id, extra), (members, slots), *rest = reduced
        if self._is_users(kind.__module__):
            home = vars(sys.modules[kind.__module__])
            if home.get(kind.__name__) is kind:
                self.unfilled.append((self._module(home), {kind.__name__: kind}))
        if issubclass(kind, Parameters):  # Text annotations name globals that stay behind.
            with contextlib.suppress(NameError):
                hints = typing.get_type_hints(kind)
                members["__annotations__"] = {k: hints[k] for k in inspect.get_annotations(kind)}
        return make, (*arguments, None, extra), (members, slots), *rest


def _members(namespace: dict[str, Any]) -> dict[str, Any]:
    members = {name: value for name, value in namespace.items() if name not in _IMPORT_STATE}
    return members | ({"__path__": list(members["__path__"])} if "__path__" in members else {})


def _reduced(value: Any) -> Any:
    """What cannot be copied is refused only on use, as a module may hold it for other purposes."""
    try:
        return value.__reduce_ex__(_PROTOCOL)
    except (TypeError, pickle.PicklingError):
        return _NotCopied, (type(value).__name__,)


class _NotCopied:
    def __init__(self, kind: str) -> None:
        self._kind = kind

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise _cannot_copy(f"a {self._kind}")

    __getattr__ = __call__ = __bool__ = __len__ = __iter__ = __next__ = _refuse
    __getitem__ = __setitem__ = __enter__ = __exit__ = _refuse


def _same(value: Any) -> Any:
    return value


def _new_lock(kind: str) -> Any:
    return getattr(threading, kind)()


def _cached(function: Callable[..., Any], options: Any) -> Any:
    return functools.lru_cache(**options)(function)

"""Packing an experiment for another process, which need not be able to import the user's code."""

import dataclasses
import functools
import io
from collections.abc import Callable
from typing import Any

import cloudpickle

from neurosim.errors import ValidationError
from neurosim.experiment.definition import Experiment
from neurosim.experiment.inputs import user_modules


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if value is dataclasses.MISSING:  # In a class's fields, and compared by identity.
            return getattr, (dataclasses, "MISSING")
        if isinstance(value, functools._lru_cache_wrapper) and _is_users(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _is_users(module: str) -> bool:
    return module in cloudpickle.list_registry_pickle_by_value() or module == "__main__"


def _cached(function: Callable[..., Any], options: Any) -> Any:
    return functools.lru_cache(**options)(function)


def pack(experiment: Experiment) -> bytes:
    """Pickle the user's script, and the modules of theirs that it imports, by value."""
    modules = [m for m in user_modules().values() if m.__name__.partition(".")[0] != "neurosim"]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        parcel = io.BytesIO()
        _Pickler(parcel).dump(experiment)
        return parcel.getvalue()
    except Exception as error:  # Objects refuse to be pickled with all sorts of exceptions.
        raise ValidationError(
            f"{experiment.name} uses an object that cannot be sent to another process ({error}). "
            "Create it inside the experiment's function."
        ) from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)

"""The process as one run sees it, so that nothing which it changes reaches another run."""

import contextlib
import random
import sys
import types
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from neurosim.experiment.inputs import Digests, digests
from neurosim.experiment.sources import editable_modules, modules_lock, user_modules


class Isolation:
    """Gives a run its own modules, and seeds the global generators in case it draws from them."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._modules: dict[str, types.ModuleType] = {}
        self._copies: list[types.ModuleType] = []
        self.imported: Digests = {}
        """The source files that the run imported."""
        # Caches keep users' classes for good, and would keep each run's data through their globals.
        self._emptying = weakref.finalize(self, _empty, self._copies)

    def adopt(self, copies: Iterable[types.ModuleType]) -> None:
        """Have these copies stand for the user's modules. Any other is imported afresh."""
        for module in copies:
            self._copies.append(module)
            sys.modules[module.__name__] = module

    def keep(self) -> None:
        """Let the run's code go on working once this object is gone."""
        self._emptying.detach()

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        with modules_lock, _seeded(self._seed), contextlib.chdir(Path.cwd()):
            before = dict(sys.modules)
            originals = user_modules()
            for name in originals.keys() - {"__main__"}:
                del sys.modules[name]
            sys.modules.update(self._modules)
            try:
                yield
            finally:
                new = [k for k, v in list(sys.modules.items()) if before.get(k) is not v]
                copied = {module.__name__ for module in self._copies} & set(new)
                self.imported |= digests(editable_modules(set(new) - copied).values())
                for name in copied | user_modules(new).keys():
                    self._modules[name] = sys.modules.pop(name)
                sys.modules.update({k: before[k] for k in [*originals, *copied] if k in before})


@contextlib.contextmanager
def _seeded(seed: int) -> Iterator[None]:
    numpy_state, python_state = np.random.get_state(), random.getstate()
    np.random.seed(seed % 2**32)
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)


def _empty(modules: list[types.ModuleType]) -> None:
    for module in modules:
        vars(module).clear()

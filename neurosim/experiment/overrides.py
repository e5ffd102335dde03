import contextlib
from typing import Any


class _Unused:
    def require_all_used(self) -> None:
        pass


def overridden(values: Any) -> Any:
    return contextlib.nullcontext(_Unused())

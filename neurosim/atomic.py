"""Writing a file so that it is either whole or as it was before."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

FilePath = str | os.PathLike[str]


@contextlib.contextmanager
def atomic_writer(path: FilePath, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Give a binary file that takes the place of `path` only once it is whole.

    A `durable` one outlasts a loss of power too, and takes some milliseconds longer.
    """
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        move(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def move(source: Path, target: Path, shown: Path | None = None) -> None:
    """Move a file onto another. Windows refuses while a program, such as Excel, has either open."""
    try:
        source.replace(target)
    except PermissionError as error:
        raise PermissionError(
            f"Cannot replace {shown or target}. If another program has it open, close it there "
            "and try again."
        ) from error

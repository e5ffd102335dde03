"""The tables, figures and page in a result folder, which are always those of one command."""

import contextlib
import json
import re
import shutil
import urllib.parse
from collections.abc import Iterator
from pathlib import Path

from neurosim.atomic import atomic_writer, move
from neurosim.errors import SimulationError, ValidationError
from neurosim.experiment.inputs import STORE

_FIXED_NAMES = ("runs.csv", "epochs.csv", "summary.json", "report.html")


class Outputs:
    """Keeps a list of the files that it wrote, so that it never touches one of the user's."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._list, self._stage = folder / STORE / "outputs.json", folder / STORE / "staging"

    @contextlib.contextmanager
    def writing(self, *, replace: bool) -> Iterator[Path]:
        """Give an empty folder, whose files move into this one only when all are written.

        With `replace`, the earlier outputs go. If any cannot, all stay.
        """
        new, old = self._stage / "new", self._stage / "old"
        shutil.rmtree(self._stage, ignore_errors=True)
        for folder in (new, old):
            folder.mkdir(parents=True)
        try:
            yield new
            ours, names = self._names(), sorted(file.name for file in new.iterdir())
            if taken := [n for n in names if n not in ours and (self._folder / n).exists()]:
                raise ValidationError(
                    f"{self._folder / taken[0]} is a file of yours, and the report needs its "
                    "name. Rename it, and give the same command again."
                )
            self._remember(ours + names)  # first, in case the command is killed on the way
            self._set_aside(ours if replace else [], old)
            for name in names:
                move(new / name, self._folder / name)
            self._remember(names if replace else ours + names)
        except PermissionError as error:
            raise SimulationError(f"{error} The runs are kept.") from error
        finally:
            shutil.rmtree(self._stage, ignore_errors=True)

    def clear(self) -> None:
        with self.writing(replace=True):
            pass

    def _set_aside(self, names: list[str], aside: Path) -> None:
        with contextlib.ExitStack() as undo:
            for name in names:
                if (file := self._folder / name).is_file():
                    move(file, aside / name, shown=file)
                    undo.callback(move, aside / name, file)
            undo.pop_all()

    def _names(self) -> list[str]:
        try:
            names = json.loads(self._list.read_bytes())
        except (FileNotFoundError, ValueError):
            names = [*_FIXED_NAMES, *self._figures_in_report()]
        return [name for name in names if Path(name).name == name]

    def _figures_in_report(self) -> list[str]:
        """Version 1 kept no list, but its page links to each figure."""
        page = self._folder / "report.html"
        text = page.read_text("utf-8", errors="replace") if page.is_file() else ""
        return list(map(urllib.parse.unquote, re.findall(r'<a href="([^"]+\.png)">', text)))

    def _remember(self, names: list[str]) -> None:
        with atomic_writer(self._list) as file:
            file.write(json.dumps(sorted(set(names))).encode())

"""Scene classes, read from a table with a row for each member scene."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from neurosim.errors import ValidationError
from neurosim.io.sheets import name_key
from neurosim.io.tables import Table, read_table

NON_TARGET = "non-target"
MAX_SECTORS = 100
_FIXATION = re.compile(r"([^@]+)@([0-9]{1,9})")


class Fixation(NamedTuple):
    object: str
    sector: int

    def __str__(self) -> str:
        return f"{self.object}@{self.sector}"


Scene = tuple[Fixation, ...]


@dataclass(frozen=True)
class SceneClasses:
    """The members of each class, and each class's share of the targets when drawn by difficulty."""

    members: dict[str, list[Scene]]
    difficulty: dict[str, float]

    @property
    def scenes(self) -> list[Scene]:
        return [scene for members in self.members.values() for scene in members]


def read_classes(path: Path | str) -> SceneClasses:
    """Read columns `class`, `scene` (such as `A@1 X@2`) and, optionally, `difficulty`."""
    table = read_table(path, ["scene", "class"], labels=["class"])
    class_column, scene_column = table.require("class"), table.require("scene")
    members: dict[str, list[Scene]] = {}
    difficulty: dict[str, float] = {}
    first_lines: dict[Scene, int] = {}
    class_spellings: dict[str, str] = {}
    object_spellings: dict[str, str] = {}
    for row, weight in enumerate(_difficulties(table)):
        name = table.columns[class_column][row]
        if name_key(name) in ("", NON_TARGET):
            raise ValidationError(
                f"{table.where(row, class_column)}: expected the name of a target class, but found "
                f"{name!r}. Every scene that is not listed is a non-target."
            )
        _check_spelling(name, table.where(row, class_column), class_spellings)
        where = table.where(row, scene_column)
        scene = _parse_scene(table.columns[scene_column][row], where, object_spellings)
        if scene in first_lines:
            raise ValidationError(f"{where}: line {first_lines[scene]} already has this scene.")
        first_lines[scene] = int(table.lines[row])
        members.setdefault(name, []).append(scene)
        difficulty[name] = difficulty.get(name, 0) + weight
    return SceneClasses(members, difficulty)


def _difficulties(table: Table) -> list[float]:
    column = table.find("difficulty")
    if column is None:
        return [1.0] * len(table.lines)
    weights = table.numbers(column).astype(float)
    if not (weights > 0).all():
        row = int(np.argmin(weights > 0))
        raise ValidationError(
            f"{table.where(row, column)}: expected a number above 0, but found "
            f"{table.columns[column][row]!r}."
        )
    return weights.tolist()


def _check_spelling(name: str, where: str, spellings: dict[str, str]) -> None:
    if (twin := spellings.setdefault(name_key(name), name)) != name:
        raise ValidationError(
            f"{where}: {name!r} may be a slip for {twin!r}, or something else. Spell them alike, "
            "or give them names that differ in more than letter case."
        )


def _parse_scene(text: str, where: str, spellings: dict[str, str]) -> Scene:
    words = re.sub(r"\s*@\s*", "@", re.sub("[,;]", " ", text)).split()
    matches = [match for word in words if (match := _FIXATION.fullmatch(word))]
    if len(matches) < max(len(words), 2):
        raise ValidationError(
            f"{where}: expected two or more objects with their sectors, such as 'A@1 X@2', "
            f"but found {text!r}."
        )
    sectors = [int(match[2]) for match in matches]
    if len(set(sectors)) < len(sectors) or not 1 <= min(sectors) <= max(sectors) <= MAX_SECTORS:
        raise ValidationError(
            f"{where}: each object needs a sector of its own, from 1 to {MAX_SECTORS}, "
            f"but found {text!r}."
        )
    objects = [match[1] for match in matches]
    for name in objects:
        _check_spelling(name, where, spellings)
    return tuple(sorted(map(Fixation, objects, sectors), key=lambda fixation: fixation.sector))

"""The folder that `classify --out` writes, which holds one set of results."""

from collections.abc import Iterable
from pathlib import Path

from neurosim.errors import ValidationError

MODEL, PREDICTIONS = "model.nsim", "predictions.csv"
SCORES = CONFUSION, CONFUSION_FIGURE, TESTED = "confusion.csv", "confusion.png", "tested.csv"
CONFUSION_CORNER = "true \\ predicted"


def check_folder(
    out: Path, written: list[str], inputs: Iterable[Path | None], overwrite: bool
) -> list[Path]:
    """Refuse to replace anything unasked. Return the earlier results that would be left over."""
    if out.is_file():
        raise ValidationError(f"--out takes a folder, but {out} is a file.")
    read = [path for path in inputs if path and path.exists()]

    def is_input(path: Path) -> bool:
        return path.exists() and any(map(path.samefile, read))

    # The folder's own model may be applied into it, and its scores then still hold.
    lasting = [MODEL, *SCORES] if is_input(out / MODEL) else []
    others = [name for name in (MODEL, *SCORES, PREDICTIONS) if name not in written + lasting]
    left_over = [out / name for name in others if _is_result(out / name)]
    for path in [*filter(Path.exists, map(out.joinpath, written)), *left_over]:
        if is_input(path):
            raise ValidationError(f"The results would replace {path}. Choose another --out.")
        if not overwrite:
            raise ValidationError(f"{path} exists. Choose another --out, or add --overwrite.")
    return left_over


def _is_result(path: Path) -> bool:
    """Whether `classify` wrote the file, and not someone who chose the same name."""
    from neurosim.models.abl.table_model import KEY
    from neurosim.run.checkpoint import read_metadata

    if not path.is_file():
        return False
    if path.name == CONFUSION_FIGURE:
        return any(_is_result(path.with_name(name)) for name in (CONFUSION, TESTED))
    if path.name == MODEL:
        try:
            return KEY in read_metadata(path)
        except ValidationError:
            return False
    start = CONFUSION_CORNER if path.name == CONFUSION else "line,prediction,probability"
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(len(start)) == start

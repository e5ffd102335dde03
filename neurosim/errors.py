"""The exceptions that neurosim raises, and the wording they share."""

import difflib
from collections.abc import Iterable


class NeurosimError(Exception):
    """Base of every error that neurosim raises on purpose."""


class ValidationError(NeurosimError, ValueError):
    """A shape, value or file is not acceptable."""


class UnknownNameError(ValidationError, AttributeError):
    """A layer, parameter, variable or setting does not exist."""

    def __init__(self, what: str, name: object = None, known: Iterable[str] = ()) -> None:
        """`what` is the start of the sentence, such as "Network 'a' has no layer"."""
        super().__init__(what if name is None else f"{what} {name!r}. {suggest(name, known)}")


class SimulationError(NeurosimError, RuntimeError):
    """A run cannot go on."""


def suggest(name: object, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or else lists them."""
    by_lower_case = {option.lower(): option for option in known}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1)
    if nearest:
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    options = list(by_lower_case.values())
    if not options:
        return "There are none."
    return f"Choose from: {', '.join(options[:30])}{', ...' if len(options) > 30 else ''}."

"""What a kernel does to its arguments."""

from dataclasses import dataclass, field

Path = tuple[str, ...]
"""An argument's name, and then attributes: ("layer", "act") or ("self", "rate", "gain")."""


@dataclass
class Usage:
    names: set[Path] = field(default_factory=set)
    """Every attribute that it mentions."""
    reads: set[Path] = field(default_factory=set)
    """Arrays whose values, as it finds them, bear on something else."""
    rereads: set[Path] = field(default_factory=set)
    """Arrays whose values do so after it has set them itself."""
    sets: set[Path] = field(default_factory=set)
    """x[i] = y"""
    adds: set[Path] = field(default_factory=set)
    """x[i] += y"""
    updates: set[Path] = field(default_factory=set)
    """x[i] = f(x[i])"""
    guesses: set[Path] = field(default_factory=set)
    """In place of all the others, for code that only the interpreter can run."""

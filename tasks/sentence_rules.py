"""Reads a stochastic grammar in the format of Emergent's sentence generator, and draws from it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from neurosim.errors import ValidationError

DEEPEST = 100


@dataclass
class _Rule:
    """Lines of words and rules, or else cases: a condition, and the rule that it allows."""

    name: str
    facts: list[str] = field(default_factory=list)
    lines: list[tuple[float | None, list[str]]] = field(default_factory=list)
    cases: list[tuple[str, "_Rule"]] = field(default_factory=list)


class Grammar:
    """Rules of the form `Name { a line for each choice }`. The first one makes a sentence.

    A line holds 'words', other rules, a chance such as %70, and facts such as =Agent or
    =Location=Park. In `Name ? { ... }` each choice has a condition on the rules used so far.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._rules = path, dict[str, _Rule]()
        try:
            text = path.read_text("utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise ValidationError(f"Cannot read the grammar {path}: {error}") from None
        self._all: list[_Rule] = []
        inside: list[_Rule] = []
        for number, line in enumerate(text.splitlines(), 1):
            try:
                for piece in re.split(r"(?<=[{}])|(?=})", line.partition("//")[0]):
                    self._take(piece.strip(), inside)
            except ValueError as error:
                raise ValidationError(f"{path}, line {number}: {error}.") from None
        if inside or not self._rules:
            raise ValidationError(f"{path} has no rule, or ends in the middle of one.")
        tokens = {token for rule in self._all for _, line in rule.lines for token in line}
        tested = {n for r in self._all for test, _ in r.cases for n in re.findall(r"[\w:]+", test)}
        if unknown := {t for t in tokens | tested if t[0] not in "'=" and t not in self._rules}:
            raise ValidationError(f"{path} uses the rule {min(unknown)}, but does not define it.")
        self.words = sorted(token.strip("'") for token in tokens if token[0] == "'")

    def _take(self, line: str, inside: list[_Rule]) -> None:
        if line.endswith("{"):
            head = line[:-1].strip()
            rule = _Rule(inside[0].name if inside else head.removesuffix("?").strip())
            if inside:
                _holds(head, set())
                inside[-1].cases.append((head, rule))
            elif not re.fullmatch(r"[\w:]+", rule.name) or rule.name in self._rules:
                raise ValueError(f"{head!r} is not the name of a new random or conditional rule")
            else:
                self._rules[rule.name] = rule
            inside.append(rule)
            self._all.append(rule)
        elif line and not inside:
            raise ValueError(f"{line[:40]!r} stands outside any rule")
        elif line == "}":
            if bool(inside[-1].lines) == bool(inside.pop().cases):
                raise ValueError("a rule needs either lines or conditions")
        elif line and all(token[0] == "=" for token in line.split()):
            inside[-1].facts += line.split()
        elif line:
            first, *rest = line.split()
            chance = float(first[1:]) / 100 if first[0] == "%" else None
            if chance is not None and not (0 < chance <= 1 and rest):
                raise ValueError(f"{first} needs to be above 0, at most 100, and followed by words")
            inside[-1].lines.append((chance, line.split() if chance is None else rest))

    def sentence(self, rng: np.random.Generator) -> tuple[list[str], dict[str, str]]:
        """Return a sentence's words, and its facts by their role."""
        words: list[str] = []
        facts: dict[str, str] = {}
        used: set[str] = set()

        def note(tokens: list[str], subject: str) -> None:
            for token in (token for token in tokens if token[0] == "="):
                role, _, value = token[1:].partition("=")
                facts[role] = (value or subject).strip("'").partition(":")[0]

        def expand(rule: _Rule, depth: int) -> None:
            if depth > DEEPEST:
                raise ValidationError(f"The rule {rule.name} of {self.path} never ends.")
            used.add(rule.name)
            note(rule.facts, rule.name)
            if allowed := [each for test, each in rule.cases if _holds(test, used)]:
                expand(allowed[rng.integers(len(allowed))], depth + 1)
            limits = np.cumsum([chance or 1 / len(rule.lines) for chance, _ in rule.lines])
            chosen = int(np.searchsorted(limits, rng.random()))
            for _, line in rule.lines[chosen : chosen + 1]:  # none, if the chances fall short of 1
                note(line, line[0])
                for token in line:
                    if token[0] == "'":
                        words.append(token.strip("'"))
                    elif token[0] != "=":
                        expand(self._rules[token], depth + 1)

        expand(self._all[0], 0)
        return words, facts


def _holds(condition: str, used: set[str]) -> bool:
    """Work out a condition of names, !, &&, || and brackets."""
    text = re.sub(r"[\w:]+", lambda name: "01"[name[0] in used], condition).replace(" ", "")
    steps = [(r"\(([01])\)", r"\1"), ("!0", "1"), ("!1", "0"), ("1&&1", "1"), ("[01]&&[01]", "0")]
    steps += [(r"(?<![&!])0\|\|0(?!&)", "0"), (r"(?<![&!])[01]\|\|[01](?!&)", "1")]
    while text not in ("0", "1"):
        step = next((step for step in steps if re.search(step[0], text)), None)
        if step is None:
            raise ValueError(f"{condition!r} is no condition")
        text = re.sub(*step, text, count=1)
    return text == "1"

"""Sentences heard a word at a time, and questions about them (St. John & McClelland, 1990)."""

from pathlib import Path

import numpy as np

from neurosim.describe.trials import Trials
from neurosim.errors import ValidationError
from neurosim.tasks.sentence_rules import Grammar
from neurosim.tasks.symbols import one_hot

CORE = ("Agent", "Action", "Patient")
HOMONYMS = ("threw", "drove", "shed", "rose", "pitcher", "bat", "ball")
"""The grammar spells each sense in its own way, but the listener hears only these stems."""
SURVEY = 5000
"""Sentences that are drawn to find the roles and their fillers."""


def heard(word: str) -> str:
    return next((stem for stem in HOMONYMS if word.startswith(stem)), word)


class Sentences:
    """A task with the columns Input (a word), Role (a question) and Filler (its answer)."""

    def __init__(self, rules: Path, trials: int = 100, passive: float = 0.2) -> None:
        self.grammar, self.trials, self.passive = Grammar(rules), trials, passive
        rng = np.random.default_rng(0)
        steps = [step for _ in range(SURVEY) for step in self.steps(rng)]
        self.words = tuple(sorted({*map(heard, self.grammar.words), "start", "was", "by"}))
        self.roles, self.fillers = (tuple(sorted({step[n] for step in steps})) for n in (1, 2))

    def steps(self, rng: np.random.Generator) -> list[tuple[str, str, str]]:
        """Return one sentence. Each word is asked about, and so are earlier ones."""
        words, facts = self.grammar.sentence(rng)
        if len(words) < 3 or not {*CORE, facts.get("Mod", "Agent")} <= facts.keys():
            raise ValidationError(
                f"{self.grammar.path} made {' '.join(words)!r}, but a sentence needs three words "
                "or more, an Agent, an Action, a Patient, and the role that its Mod names."
            )
        agent, action, patient, *rest = map(heard, words)
        if rng.random() < self.passive:
            asked = [(patient, 2), ("was", 2), (action, 1), ("by", 1), (agent, 0)]
        else:
            asked = [(agent, 0), (action, 1), (action, 0), (patient, 2), (patient, 1)]
        pairs = [(word, CORE[role]) for word, role in asked]
        pairs += [(word, CORE[rng.integers(3)]) for word in rest]
        if rest and "Mod" in facts:
            pairs.insert(-1, (rest[-1], facts["Mod"]))
        return [("start", "Action", "None"), *((word, role, facts[role]) for word, role in pairs)]

    def __call__(self, rng: np.random.Generator) -> Trials:
        steps: list[tuple[str, str, str]] = []
        while len(steps) < self.trials:
            steps += self.steps(rng)
        words, roles, fillers = zip(*steps, strict=True)
        columns = {
            "Input": one_hot(words, self.words),
            "Role": one_hot(roles, self.roles),
            "Filler": one_hot(fillers, self.fillers),
        }
        return Trials(columns, info={"word": words, "asked": roles}, ordered=True)

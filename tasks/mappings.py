"""Fixed tables of inputs and outputs: three small problems, and Hinton's (1986) family trees."""

from typing import Literal

import numpy as np

from neurosim.describe.trials import Trials

Difficulty = Literal["easy", "hard", "impossible"]
_UNITS_ON = {
    "easy": [[0], [1], [2], [3]],
    "hard": [[0, 1, 2], [1, 2, 3], [1, 3], [1, 2]],
    "impossible": [[0, 2], [1, 3], [0, 1], [2, 3]],
}
FAMILY = ["grandpa 1", "grandma 1", "grandpa 2", "grandma 2", "uncle 1", "aunt 1"]
FAMILY += ["father", "mother", "uncle 2", "aunt 2", "boy", "girl"]
"""In pairs of a man and a woman, who but for the last are married."""
_CHILDREN = {0: [4, 7], 2: [6, 9], 6: [10, 11]}


def two_classes(difficulty: Difficulty) -> Trials:
    """Return four Inputs of 4 units, two for each unit of Output.

    The easy ones share no unit. The hard ones overlap, most of all in units that tell nothing.
    In the impossible ones, each unit is on equally often in both classes.
    """
    inputs = [np.isin(range(4), units) for units in _UNITS_ON[difficulty]]
    return Trials({"name": list("abcd"), "Input": inputs, "Output": np.eye(2)[[0, 0, 1, 1]]})


def family_trees() -> Trials:
    """Return the 104 questions about two families of one shape: Agent, Relation and Patient."""
    child, spouse = np.zeros((12, 12), int), np.eye(12, dtype=int)[np.arange(12) ^ 1]
    spouse[10:] = 0
    for father, children in _CHILDREN.items():
        child[father : father + 2, children] = 1
    sibling = (child.T @ child > 0) & ~np.eye(12, dtype=bool)
    uncle = child.T @ sibling @ (np.eye(12, dtype=int) + spouse)
    is_man = np.arange(12) % 2 == 0
    kin = [child.T, spouse, child, sibling, uncle, uncle.T]
    answers = np.array([(each > 0) & sex for each in kin for sex in (is_man, ~is_man)])
    answers = np.array([np.kron(np.eye(2), each) for each in answers])
    relations, agents = np.nonzero(answers.any(axis=2))
    return Trials(
        {
            "name": [f"{'AB'[agent // 12]}: {FAMILY[agent % 12]}" for agent in agents],
            "Agent": np.eye(24)[agents],
            "Relation": np.eye(12)[relations],
            "Patient": answers[relations, agents],
        }
    )

"""Piaget's A-not-B task, in the steps of Munakata's (1998) model."""

import numpy as np

from neurosim.describe.trials import Trials


def hiding_games(delay: int) -> Trials:
    """Return four practice games, two at the place A, and one at B with `delay` steps of waiting.

    The columns Location, Cover and Toy say how striking each is. Reach is held at 0 until the
    choice. Nothing is learned while waiting, and activity returns to rest between the blocks.
    """
    rows = []
    for block, place, wait, games in [
        ("practice", 0, 1, 4),
        ("A", 0, delay, 2),
        ("B", 1, delay, 1),
    ]:
        toy, lid = (np.where(np.arange(2) == place, level, 0.1) for level in (0.95, 0.5))
        game = [("start", 0.15, 0.15, 0.15 * (block != "A"), 0), *[("toy", *toy, 0.1, 0.95)] * 3]
        game += [("lid", *lid, 0.5, 0.5), *[("delay", 0.4, 0.4, 0.4, 0)] * wait]
        rows += [(block, *step) for step in [*game, ("choice", 0.6, 0.6, 0.6, 0)] * games]
    blocks, steps, at_a, at_b, lids, toys = map(np.array, zip(*rows, strict=True))
    patterns = {
        "Location": np.column_stack([at_a, at_b, 0 * at_a]),
        "Cover": np.outer(lids, (1, 0)),
        "Toy": np.outer(toys, (1, 0)),
        "Reach": np.zeros((len(rows), 3)),
    }
    return Trials(patterns, info={"step": steps, "block": blocks}, ordered=True).controlled(
        roles={"Reach": np.where(steps == "choice", "compare", "input")},
        reset=blocks != np.roll(blocks, 1),
        learn=steps != "delay",
    )

"""A network that acts in an environment with Gymnasium's `reset` and `step`."""

from __future__ import annotations

import functools
import math
import numbers
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from neurosim.assemble.wiring import generator
from neurosim.describe.parameters import checked
from neurosim.describe.parts import Signal
from neurosim.errors import ValidationError
from neurosim.run.simulator import Simulator

if TYPE_CHECKING:
    import pandas


def run_episodes(
    sim: Simulator,
    env: Any,
    episodes: int,
    *,
    observe: str | Callable[[Any], Mapping[str, Any]],
    act: str | Callable[[Simulator], Any],
    reward: str = "reward",
    decide_after: str = "minus",
    show_outcome: bool = False,
    learn: bool = True,
    max_steps: int = 1000,
) -> pandas.DataFrame:
    """Run a trial for each step of an environment, and return a row per episode.

    The network sees an observation and settles on an action. The reward arrives in the same trial,
    before it learns. Each episode starts from rest, with a seed that follows from the simulator's.
    A signal named "terminated", if there is one, becomes 1 with the reward that ends an episode.

    Args:
        sim: The simulator.
        env: Anything with `reset(seed=...)` and a `step(action)` that returns five values.
        episodes: How many to run.
        observe: The layer that gets the observation: a whole number switches on one unit, and an
            array must lie in 0..1. Or a function from the observation to patterns by layer.
        act: The layer whose `choice`, or else whose most active unit, is the action.
            Or a function from the simulator to the action.
        reward: The signal that gets the reward: the input of a critic, or dopamine itself.
        decide_after: The phase at whose end the action is taken.
        show_outcome: Whether the next observation comes with the reward, for a critic to value.
        learn: Whether the network learns.
        max_steps: Where to cut short an episode that has not ended.
    """
    import pandas

    checked(sim.network[reward], Signal, "What gets the reward")
    checked(max_steps, int, "max_steps", low=1)
    sim.network.phase_number(decide_after)
    encode = observe if callable(observe) else _observer(sim, env, observe)
    decide = act if callable(act) else _decider(sim, env, act)
    rows = []
    for episode in range(1, checked(episodes, int, "episodes", low=0) + 1):
        seed = int(generator(sim.seed, f"episode at trial {sim.trial}").integers(2**31))
        observation, _ = _answer(env.reset(seed=seed), "reset", "observation, info")
        patterns, terminated, truncated = encode(observation), False, False
        rewards: list[float] = []
        sim.reset_activity()
        while not (terminated or truncated or len(rewards) == max_steps):
            sim.start_trial({**patterns, reward: 0}, learn=learn)
            sim.run_phase(decide_after)
            observation, gain, terminated, truncated, _ = _answer(
                env.step(decide(sim)), "step", "observation, reward, terminated, truncated, info"
            )
            patterns = encode(observation)
            ending = {"terminated": terminated} if "terminated" in sim.network else {}
            sim.present({**(patterns if show_outcome else {}), **ending, reward: gain})
            sim.finish_trial()
            rewards.append(float(gain))
        rows.append((episode, len(rewards), sum(rewards), bool(terminated)))
    return pandas.DataFrame(rows, columns=["episode", "steps", "reward", "terminated"])


def _answer(values: Any, method: str, wanted: str) -> Any:
    if not isinstance(values, tuple) or len(values) != len(wanted.split()):
        raise ValidationError(
            f"env.{method} must return ({wanted}), as in Gymnasium, but gave {values!r:.80}. "
            "Wrap an environment of the older Gym protocol."
        )
    return values


def _first_number(sim: Simulator, layer: str, space: Any) -> int:
    """Return the number that a layer's first unit stands for, once it fits a discrete space."""
    size = math.prod(sim.shape(layer))
    if not _is_discrete(space):
        return 0
    if space.n != size:
        raise ValidationError(f"{layer} has {size} units, but {space} needs {space.n}.")
    return int(getattr(space, "start", 0))


def _is_discrete(space: Any) -> bool:
    return hasattr(space, "n") and not getattr(space, "shape", None)


def _observer(sim: Simulator, env: Any, layer: str) -> Callable[[Any], dict[str, Any]]:
    first = _first_number(sim, layer, getattr(env, "observation_space", None))
    return functools.partial(_as_pattern, layer, first + np.arange(math.prod(sim.shape(layer))))


def _as_pattern(layer: str, numbering: Any, observation: Any) -> dict[str, Any]:
    if isinstance(observation, np.ndarray) and not observation.ndim:
        observation = observation.item()
    if isinstance(observation, numbers.Integral) and observation in numbering:
        return {layer: numbering == observation}
    is_array = isinstance(observation, np.ndarray | list)
    if is_array and np.min(observation) >= 0 and np.max(observation) <= 1:
        return {layer: observation}
    raise ValidationError(
        f"{layer} takes a number from {numbering[0]} to {numbering[-1]}, or an array in 0..1, not "
        f"the observation {observation!r:.80}. Give `observe` a function that returns its pattern."
    )


def _decider(sim: Simulator, env: Any, layer: str) -> Callable[[Simulator], int]:
    space = getattr(env, "action_space", None)
    if space is not None and not _is_discrete(space):
        raise ValidationError(
            f"One unit of {layer} cannot stand for an action in {space}. Give `act` a function "
            "from the simulator to the action."
        )
    first = _first_number(sim, layer, space)
    chooses = f"{layer}.choice" in sim.variables

    def decide(sim: Simulator) -> int:
        choice = int(sim[f"{layer}.choice"]) if chooses else -1
        return first + (choice if choice >= 0 else int(sim[f"{layer}.act"].argmax()))

    return decide

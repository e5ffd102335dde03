"""Training with learning rates that change from epoch to epoch."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from neurosim.describe.parameters import checked
from neurosim.describe.trials import Task
from neurosim.errors import ValidationError
from neurosim.run.simulator import Simulator

if TYPE_CHECKING:
    import pandas


def train_scheduled(
    sim: Simulator,
    task: Task,
    epochs: int,
    *,
    lrate: Mapping[int, float] | Callable[[int], float],
    until_clean: int | None = None,
    after_epoch: Callable[[dict[str, float]], object] | None = None,
) -> pandas.DataFrame:
    """Train as `Simulator.train` does, with every rule's `lrate` multiplied by a factor.

    `lrate={40: 0.5, 80: 0.1}` halves the rates once the simulator has had 40 epochs in all, and
    takes a tenth of them after 80. A function of that count may give the factor instead.
    Between epochs the network has its own rates, so checkpoints and other simulators get those.
    """
    factor_at = lrate if callable(lrate) else _stepwise(lrate)
    own_rates: dict[str, Any] = {}

    def scale() -> None:
        factor = checked(factor_at(sim.epoch), float, "A learning rate's factor", low=0)
        for projection in sim.network.projections:
            if projection.rule and "lrate" in projection.rule.fields():
                address = f"{projection.name}.rule.lrate"
                own_rates[address] = sim.network.get(address)
                sim.network.set(address, own_rates[address] * factor)

    def restore() -> None:
        while own_rates:
            sim.network.set(*own_rates.popitem())

    def between_epochs(row: dict[str, float]) -> object:
        row["lrate_factor"] = factor_at(sim.epoch - 1)
        restore()
        answer = after_epoch(row) if after_epoch else None
        scale()
        return answer

    try:
        scale()
        if not own_rates:
            raise ValidationError(f"No projection of {sim.network.name!r} has a learning rate.")
        return sim.train(task, epochs, until_clean=until_clean, after_epoch=between_epochs)
    finally:
        restore()


def _stepwise(factors: Mapping[int, float]) -> Callable[[int], float]:
    steps = {0: 1.0} | {
        checked(epoch, int, "An epoch in lrate", low=0): checked(factor, float, "A factor", low=0)
        for epoch, factor in checked(factors, Mapping, "lrate").items()
    }
    return lambda epoch: steps[max(start for start in steps if start <= epoch)]

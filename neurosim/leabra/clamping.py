"""How patterns drive a layer, and how a target layer is scored."""

from typing import Any, Literal

import numpy as np

from neurosim import (
    Mechanism,
    Reference,
    Site,
    ValidationError,
    Variable,
    View,
    derived,
    kernel,
    param,
)
from neurosim.kernels import clip, lanes, strongest
from neurosim.leabra.rate import NXX1
from neurosim.leabra.units import is_dead, plus_phase

SLACK = 0.1
"""How far a pattern may stray past a clamp's limits, or past 0..1, and be cut off there."""
INPUT, TARGET = 0, 1
"""Places among the roles of a RoleClamp."""
MOST_EXCITATION = 10.0
"""That a soft clamp may give. Far less already saturates a unit."""


class Clamp(Mechanism):
    """Drives the units with a pattern. A hard clamp sets their activity; a soft one excites them.

    hard:  act = the pattern, limited to low..high
    soft:  ge is driven by ge_raw + gain * pattern,
           or with `mix`, by (1 - mix) * ge_raw + mix * gain * pattern
    """

    hard: bool = True
    """Whether the pattern is the activity, or else only excites the units."""
    low: float = 0.0
    """The least activity that a hard clamp gives."""
    high: float = 0.95
    """The rate code cannot reach 1, so a target of 1 could never be learned."""
    gain: float = param(0.2, low=0)
    """The excitation that a soft clamp gives for a pattern of 1."""
    mix: float | None = param(None, low=0, high=1)
    """The soft clamp's share of the excitation. By default it adds to all the rest."""

    pattern = Variable("unit")
    given = Variable("one")
    """Whether this trial has a pattern."""
    clamped = Variable("one")

    overrides = ("act", "act_lrn", "vm", "inet")

    def validate(self) -> None:
        if self.low > self.high:
            raise ValidationError(f"A clamp needs low <= high, not {self.low} and {self.high}.")

    @derived
    def rate(self, site: Site) -> NXX1:
        return site.part.neuron.rate

    @derived
    def noisy(self, site: Site) -> bool:
        return False

    @derived
    def noise(self, site: Site) -> Any:
        is_noisy = self.value("noisy", site)
        return Reference(site.part, f"noise.{site.part.noise.for_clamp}") if is_noisy else (0.0,)

    @property
    def limits(self) -> tuple[float, float]:
        return min(self.low, 0), max(self.high, 1)

    @property
    def pattern_range(self) -> tuple[float, float]:
        return self.limits[0] - SLACK, self.limits[1] + SLACK

    @property
    def hardness(self) -> float:
        return float(self.hard)

    @property
    def pattern_gain(self) -> float:
        return 0.0 if self.hard else self.gain * (1 if self.mix is None else self.mix)

    @property
    def input_gain(self) -> float:
        return 1.0 if self.hard or self.mix is None else 1 - self.mix

    @kernel("change")
    def readjust(self, layer: View) -> None:
        engage(self, layer, self.clamped[0] != 0)

    @kernel("change", when="hard")
    @kernel("activate", when="hard")
    def hold(self, layer: View) -> None:
        if self.clamped[0]:
            impose(self, layer)


def engage(self: Clamp, layer: View, on: bool) -> None:
    self.clamped[0] = on
    layer.hard_clamped[0] = self.hardness if on else 0
    layer.ge_gain[0] = self.input_gain if on else 1
    for i in range(layer.size):
        layer.ge_bias[i] = self.pattern_gain * self.pattern[i] if on else 0


def impose(self: Clamp, layer: View) -> None:
    for i in lanes(layer.size):
        act = clip(self.pattern[i], self.low, self.high)
        if self.noisy:
            act = clip(act + self.noise[i], self.limits[0], self.limits[1])
        layer.act[i] = layer.act_lrn[i] = act
        layer.vm[i] = self.rate.threshold + layer.act[i] / self.rate.gain
        layer.inet[i] = 0


class InputClamp(Clamp):
    """Clamps for the whole trial. A hard clamp adds the layer's `Noise` to its activity."""

    @derived
    def noisy(self, site: Site) -> bool:
        return bool(getattr(getattr(site.part, "noise", None), "for_clamp", None))

    @property
    def pattern_range(self) -> tuple[float, float]:
        most = MOST_EXCITATION / (self.pattern_gain or 1e-30)
        return super().pattern_range if self.hard else (-most, most)

    @kernel("present")
    def present(self, layer: View) -> None:
        engage(self, layer, self.given[0] != 0)

    @kernel("trial_start", when="hard")
    def start(self, layer: View) -> None:
        impose(self, layer)


class TargetClamp(Clamp):
    """Clamps from the plus phase on, and scores the answer that the minus phase gave."""

    tolerance: float = param(0.5, low=0)
    """A unit that is less than this from its target counts as right."""
    least: float | None = None
    """Unless some unit is this active there is no answer: `choice` is -1, and that is wrong.
    By default any activity will do."""

    sse = Variable("one", np.nan, logged=True)
    """The sum of squared errors of the units that are wrong."""
    error = Variable("one", np.nan, logged=True)
    """1 if any unit is wrong."""
    choice = Variable("one", dtype=np.int32, logged=True)
    """The most active unit at the end of the minus phase."""
    correct = Variable("one", np.nan, logged=True)
    """1 if that unit is one of the target's most active. If the target is all off, 1 if the
    answer is too."""

    plus = plus_phase
    teaches = True

    def check(self, site: Site) -> None:
        for phase in site.network.schedule:
            if {"minus", "plus"} & {*phase.names} and not phase.runs(site.part):
                raise ValidationError(
                    f"{site.part.name} answers in the minus phase and is told in the plus phase, "
                    f"so add it to the `only` of {phase.name!r}."
                )

    @property
    def least_answer(self) -> float:
        any_activity = 1e-30 if self.low >= 0 else -np.inf
        return any_activity if self.least is None else self.least

    @kernel("phase_start", during="plus")
    @kernel("present")
    def present(self, layer: View, clock: View) -> None:
        engage(self, layer, self.given[0] != 0 and clock.phase >= self.plus)

    @kernel("phase_end", during="minus")
    def choose(self, layer: View) -> None:
        best = _strongest_living(layer) if layer.lesioned else strongest(layer.act, layer.size)
        self.choice[0] = -1 if best < 0 or layer.act[best] < self.least_answer else best
        self.correct[0] = _is_right(self, layer, layer.act) if self.given[0] else np.nan

    @kernel("trial_end")
    def score(self, layer: View) -> None:
        _score(self, layer)


class RoleClamp(TargetClamp):
    """Makes a layer an input, a target, or only compared with its pattern, trial by trial.

    An input is not scored. A compared layer is scored like a target, but never clamped.
    """

    role: Literal["input", "target", "compare"] = "target"
    """Its role on a trial that names none."""

    roles = ("input", "target", "compare")

    @property
    def usual(self) -> float:
        return float(self.roles.index(self.role))

    @kernel("phase_start", during="plus")
    @kernel("present")
    def present(self, layer: View, clock: View) -> None:
        role = _role(self)
        engage(self, layer, role == INPUT or (role == TARGET and clock.phase >= self.plus))

    @kernel("trial_start", when="hard")
    def start(self, layer: View) -> None:
        if self.clamped[0]:
            impose(self, layer)

    @kernel("trial_end")
    def score(self, layer: View) -> None:
        _score(self, layer)
        if _role(self) == INPUT:
            self.sse[0] = self.error[0] = self.correct[0] = np.nan


def _role(self: RoleClamp) -> float:
    """`given` is 0 with no pattern, 1 with no role named, and from 2 on counts the roles."""
    return self.usual if self.given[0] == 1 else self.given[0] - 2


def _score(self: TargetClamp, layer: View) -> None:
    sse, is_gone = 0.0, layer.lesioned and _strongest_living(layer) < 0
    for i in range(layer.size):
        if is_dead(layer, i) and not is_gone:  # with no unit left, it must not score as right
            continue
        difference = clip(self.pattern[i], self.low, self.high) - layer.act_m[i]
        sse += difference * difference if abs(difference) >= self.tolerance else 0
    self.sse[0] = sse if self.given[0] else np.nan
    self.error[0] = (1.0 if sse > 0 or is_gone else 0.0) if self.given[0] else np.nan
    # Again, since a target may come late.
    self.correct[0] = _is_right(self, layer, layer.act_m) if self.given[0] else np.nan


def _strongest_living(layer: View) -> int:
    best = -1
    for i in range(layer.size):
        if layer.alive[i] and (best < 0 or layer.act[i] > layer.act[best]):
            best = i
    return best


def _is_right(self: TargetClamp, layer: View, answer: Any) -> float:
    wanted, shown = self.pattern[0], -np.inf
    for i in range(layer.size):
        wanted = max(wanted, self.pattern[i])
        shown = shown if is_dead(layer, i) else max(shown, answer[i])
    if wanted <= self.low:  # a trial on which to hold back, as in go/no-go
        return 1.0 if -np.inf < shown < self.low + self.tolerance else 0.0
    return 1.0 if self.choice[0] >= 0 and self.pattern[self.choice[0]] == wanted else 0.0

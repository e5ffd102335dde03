"""Makes each projection's synapses and first weights."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.describe.connectivity import Reverse, Synapses
from neurosim.describe.first_weights import FirstWeights
from neurosim.describe.network import Network
from neurosim.describe.parts import Projection
from neurosim.errors import ValidationError


def generator(seed: int, purpose: str) -> np.random.Generator:
    """Return a stream that depends on nothing but the seed and the purpose."""
    return np.random.default_rng([seed, int.from_bytes(hashlib.sha256(purpose.encode()).digest())])


def connect(projection: Projection, seed: int, earlier: dict[str, Synapses]) -> Synapses:
    pattern = projection.pattern
    if isinstance(pattern, Reverse):
        receivers, senders = earlier[pattern.projection].pairs()
        return Synapses.between(projection.sender, projection.receiver, senders, receivers)
    rng = generator(seed, f"{projection.name}.pattern")
    return pattern.connect(projection.sender, projection.receiver, rng)


def check(projection: Projection, synapses: Synapses) -> None:
    """Make sure that no index can lead compiled code outside its arrays."""
    if not isinstance(synapses, Synapses):
        kind = type(projection.pattern).__name__
        raise ValidationError(f"{kind}.connect must return Synapses, as `Synapses.between` does.")
    starts, first, receivers = synapses
    units = projection.receiver.size
    valid = (
        all(array.dtype == np.uint32 and array.ndim == 1 for array in synapses)
        and len(starts) == projection.sender.size + 1
        and starts[0] == 0
        and (starts[1:] >= starts[:-1]).all()
        and (
            len(first) == len(starts) - 1 and (first + np.diff(starts).astype(int) <= units).all()
            if synapses.contiguous
            else len(receivers) == synapses.size and receivers.max() < units
        )
    )
    if not valid:
        raise ValidationError(f"The synapses of {projection.name} do not fit its two layers.")


def scales(network: Network, projection: Projection, made: dict[str, Synapses]) -> NDArray[Any]:
    pattern, synapses = projection.pattern, made[projection.name]
    if isinstance(pattern, Reverse):
        opposite = made[pattern.projection].find(*synapses.pairs()[::-1])
        return scales(network, network[pattern.projection], made)[opposite]
    given = pattern.scales(projection.sender, projection.receiver, synapses)
    return checked_scales(projection.name, given, synapses.size)


def checked_scales(projection: str, values: Any, count: int) -> NDArray[np.float32]:
    values = np.asarray(values, np.float32)
    if values.shape != (count,) or not ((values > 0) & np.isfinite(values)).all():
        raise ValidationError(f"{projection} needs {count} finite scales above 0, in a row.")
    return values


def draw_weights(projection: Projection, synapses: Synapses, seed: int, out: NDArray[Any]) -> None:
    rule = projection.weights
    if not isinstance(rule, FirstWeights):
        out[:] = rule
        return
    rng = generator(seed, f"{projection.name}.wt")
    drawn = np.asarray(rule.draw(projection.sender, projection.receiver, synapses, rng))
    if (
        drawn.shape != out.shape
        or not np.isfinite([drawn.min(initial=0), drawn.max(initial=0)]).all()
    ):
        raise ValidationError(
            f"{type(rule).__name__}.draw must give {projection.name} {out.size} finite weights in "
            f"a row, but gave {drawn.dtype} values of the shape {drawn.shape}."
        )
    out[:] = drawn
    if rule.clipped:
        out.clip(0, 1, out=out)


def mirror_source(network: Network, projection: Projection) -> Projection | None:
    """Return the opposite projection, made no later, whose first weights this one copies."""
    for other in network.projections[: network.projections.index(projection) + 1]:
        opposite = (other.sender, other.receiver) == (projection.receiver, projection.sender)
        if opposite and all(getattr(p.weights, "symmetric", False) for p in (other, projection)):
            return other
    return None


def mirror(
    projection: Projection,
    synapses: Synapses,
    weights: NDArray[Any],
    source: Synapses,
    source_weights: NDArray[Any],
) -> None:
    """Copy each weight from the synapse that runs the other way, where there is one."""
    rows, columns = projection.sender.size, projection.receiver.size
    lateral = weights is source_weights
    if synapses.size == source.size == rows * columns and not lateral:
        weights.reshape(rows, columns)[:] = source_weights.reshape(columns, rows).T
        return
    senders, receivers = synapses.pairs()
    positions = source.find(receivers, senders)
    copied = (positions >= 0) & (senders > receivers if lateral else True)
    weights[copied] = source_weights[positions[copied]]

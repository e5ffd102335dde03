"""Several ABL networks as one. They search side by side, and a layer averages their outputs."""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import neurosim as ns
from neurosim import Mechanism, Site, Variable, View, derived, kernel, param
from neurosim.models.abl.nodes import OutputNodes, UnloggedOutputNodes
from neurosim.run.interventions import Interventions
from neurosim.run.simulator import restored

VOTE, ALL_SETTLED = "Vote", "all_settled"
_PREFIX = re.compile(r"(Net\d+)?")


class VoteNodes(OutputNodes):
    """A node per class, which adds up the ballots. Its pattern serves only to score the answer."""

    @kernel("send", during="search")
    def clear(self, layer: View) -> None:
        for k in range(layer.live[0]):
            self.act[k] = 0


class Ballot(Mechanism):
    """From a network's outputs to the vote, which is their weighted sum."""

    share: float = param(low=0, high=1)
    """The network's part of the vote."""

    cast = Variable("one")

    @kernel("trial_start")
    def start(self) -> None:
        """The first cycle has the answer, so a change in mid-trial is too late, and is refused."""
        self.cast[0] = self.share

    @kernel("activate", during="search")
    def transmit(self, sender: View, receiver: View) -> None:
        for k in range(receiver.live[0]):
            receiver.act[k] += self.cast[0] * sender.act[k]


class AllSettled(Mechanism):
    """Ends the search once every network has ended its own."""

    searches: tuple[str, ...] = param(fixed=True)
    """The name of each network's signal "settled"."""

    @derived
    def each(self, site: Site) -> tuple[ns.Reference, ...]:
        return tuple(ns.Reference(site.network[name], "value") for name in self.searches)

    @kernel("modulate", during="search")
    def judge(self, signal: View) -> None:
        signal.value[0] = 1
        for settled in self.each:
            if not settled[0]:
                signal.value[0] = 0


def member_prefix(number: int) -> str:
    """Return what starts the names of a network's parts: nothing, then "Net2", "Net3" and so on."""
    return f"Net{number + 1}" if number else ""


def ensemble_network(
    members: Sequence[ns.Network], shares: Sequence[float] = (), prefix: str = ""
) -> ns.Network:
    """Describe copies of some ABL networks as one.

    Args:
        members: Networks from `abl_network`, with the same classes.
        shares: Each one's part of the vote. By default they are equal.
        prefix: Starts every name.
    """
    if len({(member["Output"].shape, member["Output"].labels) for member in members}) != 1:
        raise ns.ValidationError("An ensemble needs one or more networks, with the same classes.")
    shares = list(shares) or [1 / len(members)] * len(members)
    if len(shares) != len(members) or not math.isclose(sum(shares), 1):
        raise ns.ValidationError(f"{len(members)} networks need as many shares, that sum to 1.")
    parts = []
    for number, member in enumerate(members):
        own = member.own_copy()
        own["Output"].neuron = UnloggedOutputNodes()
        parts += _renamed(own.parts, (prefix + member_prefix(number)).__add__)
    net, first = ns.Network.of("ABL ensemble", (), parts), members[0]["Output"]
    starts = [prefix + member_prefix(number) for number in range(len(members))]
    searches = AllSettled(searches=tuple(f"{start}settled" for start in starts))
    done = net.add(ns.Signal(prefix + ALL_SETTLED, source=searches))
    vote = ns.Layer(prefix + VOTE, first.shape, grows=True, labels=first.labels, neuron=VoteNodes())
    net.add(vote)
    for start, share in zip(starts, shares, strict=True):
        ballot = Ballot(share=share)
        net.connect(
            f"{start}Output", vote, pattern=ns.UnitToUnit(), weights=None, transmission=ballot
        )
    net.schedule = _searching_until(members[0], done)
    return net


def join(members: Sequence[ns.Simulator], shares: Sequence[float]) -> ns.Simulator:
    """Return one simulator with a copy of all that these have learned, and of their lesions."""
    states = [member.__getstate__() for member in members]
    joined: dict[str, Any] = states[0] | {
        "network": ensemble_network([state["network"] for state in states], shares)
    }
    joined["arrays"] = {f"{VOTE}:live": states[0]["arrays"]["Output:live"]}
    joined["interventions"] = Interventions()
    for number, state in enumerate(states):
        _carry(state, joined, member_prefix(number).__add__)
    joined["arrays"][":clock"] = states[0]["arrays"][":clock"]
    return restored(joined)


def split(ensemble: ns.Simulator, count: int) -> list[ns.Simulator]:
    """Return the networks that `join` was given."""
    whole = ensemble.__getstate__()
    parts = whole["network"].parts
    parts = list(itertools.takewhile(lambda part: part.name != ALL_SETTLED, parts))
    owners = {part.name: _PREFIX.match(part.name)[0] for part in parts}  # type: ignore[index]
    members = []
    for prefix in map(member_prefix, range(count)):

        def own_name(key: str, prefix: str = prefix) -> str:
            is_own = owners.get(re.split("[.:]", key)[0]) == prefix
            return key.removeprefix(prefix) if is_own else ""

        own = [part for part, owner in zip(parts, owners.values(), strict=True) if owner == prefix]
        net = ns.Network.of("ABL", (), _renamed(own, own_name))
        net["Output"].neuron = OutputNodes()
        net.schedule = _searching_until(whole["network"], net["settled"])
        state = whole | {"network": net, "arrays": {}, "interventions": Interventions()}
        _carry(whole, state, own_name)
        members.append(restored(state))
    return members


def _renamed(parts: list[Any], rename: Callable[[str], str]) -> list[Any]:
    for part in parts:  # a name is fixed for users, but these are our own copies
        vars(part)["name"] = rename(part.name)
    return parts


def _searching_until(net: ns.Network, signal: ns.Signal) -> list[ns.Phase]:
    return [phase.replace(until=signal if phase.until else None) for phase in net.schedule]


def _carry(source: dict[str, Any], target: dict[str, Any], rename: Callable[[str], str]) -> None:
    """Copy the arrays and interventions of parts under new names. An empty name leaves one out."""
    kept, given = vars(target["interventions"]), vars(source["interventions"])
    for new, old in [(target["arrays"], source["arrays"]), *((kept[k], given[k]) for k in kept)]:
        names = {key: rename(key) for key in old if key != ":clock" and rename(key)}
        new.update(names.values() if isinstance(old, set) else {names[k]: old[k] for k in names})

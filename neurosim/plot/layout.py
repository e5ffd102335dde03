"""Sorts a network's layers and signals by the flow of activity."""

from collections.abc import Mapping
from typing import Any

import networkx


def levels(outline: Mapping[str, Any]) -> list[list[str]]:
    """Return ranks from the inputs on. Of the links that form a loop, the last one is feedback."""
    names = [part["name"] for part in (*outline["layers"], *outline["signals"])]
    layers = {layer["name"] for layer in outline["layers"]}
    forward = networkx.DiGraph()
    forward.add_nodes_from(names)
    fed = {link["target"] for link in outline["links"] if link["name"]}

    def precedence(link: Mapping[str, str]) -> int:
        """Projections set the direction, then what drives a layer without one, then the rest."""
        if link["name"] or link["target"] not in fed:
            return 0 if link["name"] else 1
        return 2 if link["source"] in layers else 3

    for link in sorted(outline["links"], key=precedence):
        if not networkx.has_path(forward, link["target"], link["source"]):
            forward.add_edge(link["source"], link["target"])
    generations = list(networkx.topological_generations(forward))
    depth = {name: level for level, rank in enumerate(generations) for name in rank}
    for signal in set(generations[0]) - layers:  # one that nothing sends goes beside its readers
        depth[signal] = min((depth[reader] for reader in forward[signal]), default=1) - 1
    ranks = ([n for n in names if depth[n] == level] for level in range(len(generations)))
    return [rank for rank in ranks if rank]


def flow_order(outline: Mapping[str, Any]) -> list[str]:
    return [name for rank in levels(outline) for name in rank]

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
    # Projections set the direction first, then what layers send, and last what signals teach.
    for link in sorted(outline["links"], key=lambda k: (not k["name"], k["source"] not in layers)):
        if not networkx.has_path(forward, link["target"], link["source"]):
            forward.add_edge(link["source"], link["target"])
    return [sorted(rank, key=names.index) for rank in networkx.topological_generations(forward)]


def flow_order(outline: Mapping[str, Any]) -> list[str]:
    return [name for rank in levels(outline) for name in rank]

"""Sorts a network's layers and signals by the flow of activity, and places them for a diagram."""

import itertools
import statistics
from collections.abc import Mapping
from typing import Any

import networkx
import numpy as np

ATTEMPTS, UNTANGLING_SWEEPS, SWEEPS = 8, 6, 14


def flow_order(outline: Mapping[str, Any]) -> list[str]:
    """Return each name after those that drive it, and otherwise in the network's own order."""
    forward = _forward(outline)
    return list(networkx.lexicographical_topological_sort(forward, list(forward).index))


def levels(outline: Mapping[str, Any]) -> list[list[str]]:
    """Return ranks, with the inputs first, and every other part just before its first reader."""
    forward, layers = _forward(outline), {layer["name"] for layer in outline["layers"]}
    generations = list(networkx.topological_generations(forward))
    depth = {name: level for level, rank in enumerate(generations) for name in rank}
    for name in reversed(list(depth)):
        is_input = name in layers and not forward.in_degree(name)
        if not is_input and forward.out_degree(name) >= max(1, forward.in_degree(name) - 1):
            depth[name] = min(depth[reader] for reader in forward[name]) - 1
    ranks = ([n for n in forward if depth[n] == level] for level in range(len(generations)))
    return [rank for rank in ranks if rank]


def _forward(outline: Mapping[str, Any]) -> networkx.DiGraph:
    """Return the graph without its feedback: of the links that form a loop, the last."""
    layers = {layer["name"] for layer in outline["layers"]}
    fed = {link["target"] for link in outline["links"] if link["name"]}

    def precedence(link: Mapping[str, str]) -> int:
        """Projections set the direction, then what drives a layer without one, then the rest."""
        if link["name"] or link["target"] not in fed:
            return 0 if link["name"] else 1
        return 2 if link["source"] in layers else 3

    forward = networkx.DiGraph()
    forward.add_nodes_from(part["name"] for part in (*outline["signals"], *outline["layers"]))
    for link in sorted(outline["links"], key=precedence):
        if not networkx.has_path(forward, link["target"], link["source"]):
            forward.add_edge(link["source"], link["target"])
    return forward


def across(
    ranks: list[list[Any]], routes: list[list[Any]], widths: Mapping[Any, float], space: float
) -> dict[Any, float]:
    """Return each node's x. Of several attempts, take the one whose routes cross least.

    Nodes without a width are the waypoints of routes.
    """
    graph = networkx.Graph([pair for route in routes for pair in itertools.pairwise(route)])
    graph.add_nodes_from(node for rank in ranks for node in rank)
    room = {node: widths[node] + 2 * space if node in widths else space for node in graph}
    rng = np.random.default_rng(0)
    orders = [[list(rank) for rank in ranks]]
    orders += [
        [[rank[i] for i in rng.permutation(len(rank))] for rank in ranks] for _ in range(ATTEMPTS)
    ]

    def crossings(x: dict[Any, float]) -> int:
        count = 0
        for rank, above in itertools.pairwise(ranks):
            ends = np.array([(x[a], x[b]) for a in rank for b in graph[a] if b in above])
            count += int(((ends[:, None] - ends).prod(axis=-1) < 0).sum()) if len(ends) else 0
        return count

    x = min((_relaxed(order, graph, room) for order in orders), key=crossings)
    left = min(x[node] - widths.get(node, 0) / 2 for node in x)
    return {node: place - left + 0.05 for node, place in x.items()}


def _relaxed(ranks: list[list[Any]], graph: networkx.Graph, room: Any) -> dict[Any, float]:
    """Move each node towards the mean of its neighbours, as far as the others in its rank allow."""
    from scipy.optimize import isotonic_regression

    x = {node: float(place) for rank in ranks for place, node in enumerate(rank)}
    for sweep in range(SWEEPS):
        step = -1 if sweep % 2 else 1
        for behind, rank in itertools.pairwise([[], *ranks[::step]]):
            # At first only the rank just placed counts, which untangles the routes.
            counted = set(behind) if sweep < UNTANGLING_SWEEPS else x
            wish = {
                n: statistics.fmean([x[m] for m in graph[n] if m in counted] or [x[n]])
                for n in rank
            }
            rank.sort(key=wish.__getitem__)
            sizes = np.array([room[node] for node in rank])
            packed = sizes.cumsum() - sizes / 2
            slack = isotonic_regression([wish[node] for node in rank] - packed).x
            x |= dict(zip(rank, (packed + slack).tolist(), strict=True))
    return x

"""Traces each prediction back to the categories that made it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from neurosim.models.abl.committee import Committee
from neurosim.models.abl.encoding import Floats
from neurosim.models.abl.reservoir import Samples


def explain(
    committee: Committee,
    features: Floats,
    top: int,
    examples: Samples,
    feature_names: Sequence[str],
    periods: Mapping[int, float],
) -> pd.DataFrame:
    winners = committee.probabilities(features).argmax(axis=1)
    purities = [simulator.weights("OutputToCategory").T for simulator in committee.simulators]
    parts = []
    for rows, network, activity in committee.responses(features, "Category.act"):
        contributions = activity * purities[network][winners[rows]] * committee.shares[network]
        best = np.argsort(-contributions, axis=1)[:, :top]
        within, category = np.indices(best.shape)[0].ravel(), best.ravel()
        sample = rows.start + within
        columns = {
            "sample": sample,
            "prediction": winners[sample],
            "network": network,
            "category": category,
            "contribution": contributions[within, category],
            "purity": purities[network][winners[sample], category],
        }
        parts.append(pd.DataFrame(columns))
    table = pd.concat(parts).sort_values(["sample", "contribution"], ascending=[True, False])
    table = table.groupby("sample").head(top).reset_index(drop=True)
    typical = _typical_samples(committee, examples, purities, periods)
    first_category = np.cumsum([0, *(weights.shape[1] for weights in purities)])
    described = typical[first_category[table["network"]] + table["category"]]
    return table.join(pd.DataFrame(described, columns=feature_names))


def _typical_samples(
    committee: Committee, examples: Samples, purities: list[Floats], periods: Mapping[int, float]
) -> Floats:
    """Return each category's mean example, weighted by how much it would learn from each."""
    features, labels = examples
    circular, turn = list(periods), np.array(list(periods.values())) / (2 * np.pi)
    values = np.pad(features, [(0, 0), (0, 1)], constant_values=1).astype(complex)
    values[:, circular] = np.exp(1j * features[:, circular] / turn)
    sums = [np.zeros((weights.shape[1], values.shape[1]), complex) for weights in purities]
    for rows, network, activity in committee.responses(features, "Category.act"):
        sums[network] += (activity * purities[network][labels[rows]]).T @ values[rows]
    total = np.concatenate(sums)
    with np.errstate(invalid="ignore"):
        typical = total[:, :-1].real / total[:, -1:].real
    typical[:, circular] = np.angle(total[:, circular]) % (2 * np.pi) * turn
    return typical

"""Turning a sequence of symbols into trials, with one unit for each symbol."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from neurosim.errors import UnknownNameError


def one_hot(symbols: Iterable[Hashable], alphabet: Sequence[Hashable]) -> np.ma.MaskedArray:
    """Return a row per symbol. None gives a masked row, which leaves its layer without input."""
    units = {symbol: unit for unit, symbol in enumerate(alphabet)} | {None: -1}
    try:
        chosen = np.array([units[symbol] for symbol in symbols], int)
    except KeyError as error:
        raise UnknownNameError(
            "The alphabet has no symbol", error.args[0], map(str, alphabet)
        ) from None
    rows = (chosen[:, None] == np.arange(len(alphabet))).astype(np.float32)
    return np.ma.masked_array(rows, np.broadcast_to(chosen[:, None] < 0, rows.shape))

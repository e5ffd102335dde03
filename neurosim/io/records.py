"""Where each row of a CSV text starts and how many cells it has, which pandas does not tell."""

import csv
import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim.errors import ValidationError
from neurosim.io.sheets import Row

_BLOCK = 2**18
_NEWLINE, _QUOTE, _ZERO = b'\n"0'


class Records(NamedTuple):
    """The rows of `data` that are not empty."""

    data: bytes
    edges: NDArray[np.int64]
    """Where each starts, and where the last ends."""
    lines: NDArray[np.int64]
    misfits: NDArray[np.intp]
    """Those with too few cells, or with anything past the header's last cell."""
    padded: set[int]


class _IrregularQuotesError(Exception):
    pass


def in_parallel(work: Callable[[Any], Any], pieces: Sequence[Any]) -> list[Any]:
    """NumPy and pandas' parser let other threads run meanwhile."""
    if len(pieces) == 1:
        return [work(pieces[0])]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        return list(pool.map(work, pieces))


def parse_rows(
    source: str, lines: Iterable[str], separator: str, first_line: int = 1, strict: bool = True
) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = first_line
    try:
        for cells in reader:
            yield Row(line, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise ValidationError(f"{source}, line {line}: check the quotes ({error}).") from None


def find_records(source: str, data: bytes, separator: str, header: Row) -> Records:
    """Go through UTF-8 text that ends in a newline, from its header on."""
    start = 0
    for _ in range(header.line - 1):
        start = data.index(b"\n", start) + 1
    try:
        return _scan(data, start, separator, header)
    except _IrregularQuotesError:  # such as 5" nails: the csv module settles them
        lines = map(bytes.decode, io.BytesIO(data[start:]))
        regular = io.StringIO()
        csv.writer(regular, delimiter=separator, lineterminator="\n").writerows(
            row.cells for row in parse_rows(source, lines, separator, header.line)
        )
        return _scan(regular.getvalue().encode(), 0, separator, header)


def _scan(data: bytes, start: int, separator: str, header: Row) -> Records:
    blocks = in_parallel(
        lambda block: _scan_block(block, ord(separator), header.cells), list(_blocks(data, start))
    )
    sizes, heights, filled, misfits, padded = map(np.concatenate, zip(*blocks, strict=True))
    edges, lines = np.r_[start, sizes].cumsum(), np.r_[header.line, heights[:-1]].cumsum()
    for row in np.flatnonzero(~filled).tolist():
        filled[row] = bool(data[edges[row] : edges[row + 1]].strip(_filler(ord(separator))))
    if not filled.all():
        runs = edges[np.flatnonzero(np.diff(np.r_[False, filled, False]))].reshape(-1, 2)
        data = b"".join(memoryview(data)[begin:end] for begin, end in runs.tolist())
        edges, lines, misfits = np.r_[0, sizes[filled]].cumsum(), lines[filled], misfits[filled]
    return Records(data, edges, lines, np.flatnonzero(misfits), set(padded.tolist()))


def _scan_block(block: NDArray[np.uint8], separator: int, names: list[str]) -> list[NDArray[Any]]:
    """Return each row's bytes and lines, whether it is surely filled, and whether it may misfit.

    Last come the columns in which a cell starts with a needless zero.
    """
    stops, newlines = _cell_stops(block, separator), block == _NEWLINE
    ends, zeros = np.flatnonzero(stops & newlines), _needless_zeros(block, stops)
    lasts, cells = np.split(_counts_before(stops, np.concatenate([ends, zeros])), [len(ends)])
    counts, sizes = np.diff(lasts, prepend=-1), np.diff(ends, prepend=-1)
    firsts, heights = lasts + 1 - counts, np.ones_like(ends)
    if np.count_nonzero(newlines) > len(ends):
        heights = np.diff(np.flatnonzero(newlines).searchsorted(ends), prepend=-1)
    probes = [ends + 1 - sizes, np.minimum(ends + 2 - sizes, ends)]
    filled = ~np.logical_and(*(_among(block[at], _filler(separator)) for at in probes))
    misfits = counts < named_width(names)
    if counts.max() > len(names):
        overhang = ends - np.flatnonzero(stops)[np.minimum(firsts + len(names) - 1, lasts)]
        misfits |= overhang > np.maximum(counts - len(names), 0)
    return [sizes, heights, filled, misfits, np.unique(cells - firsts[lasts.searchsorted(cells)])]


def named_width(names: list[str]) -> int:
    return max(position for position, name in enumerate(names, 1) if name)


def _blocks(data: bytes, start: int) -> Iterator[NDArray[np.uint8]]:
    """Yield whole rows, few enough at a time to stay in the processor's cache."""
    everything = np.frombuffer(data, np.uint8)
    while start < len(data):
        end = data.find(b"\n", start + _BLOCK) + 1 or len(data)
        quotes = int(np.count_nonzero(everything[start:end] == _QUOTE))
        while quotes % 2 and end < len(data):
            end, counted = data.index(b"\n", end) + 1, end
            quotes += data.count(b'"', counted, end)
        yield everything[start:end]
        start = end


def _cell_stops(block: NDArray[np.uint8], separator: int) -> NDArray[np.bool_]:
    """Mark the separators and newlines that are not between quotes."""
    stops = (block == separator) | (block == _NEWLINE)
    quotes = np.flatnonzero(block == _QUOTE)
    if quotes.size:
        beside = block[np.r_[quotes[::2] - 1, quotes[1::2] + 1]]
        if quotes.size % 2 or not _among(beside, bytes([separator, _NEWLINE, _QUOTE])).all():
            raise _IrregularQuotesError
        outside = np.arange(quotes.size + 1) % 2 == 0
        stops &= outside.repeat(np.diff(quotes, prepend=0, append=len(block)))
    return stops


def _counts_before(marks: NDArray[np.bool_], places: NDArray[np.intp]) -> NDArray[np.int64]:
    """Return `marks[:place].sum()` for each place, counting 64 marks at a time."""
    bits = np.packbits(marks, bitorder="little")
    words = np.append(bits, np.zeros(-len(bits) % 8, np.uint8)).view("<u8")
    word, bit = np.divmod(places, 64)
    later = np.bitwise_count(words[word] >> bit.astype(np.uint64))
    return np.bitwise_count(words).cumsum(dtype=np.int64)[word] - later


def _needless_zeros(block: NDArray[np.uint8], stops: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return the places where a zero starts a cell, or a word, and a digit follows."""
    found = (block[:-1] == _ZERO) & (block[1:] - _ZERO < 10)
    found[1:] &= stops[:-2] | (block[:-2] <= _QUOTE)  # white space or a quote
    return np.flatnonzero(found)


def _filler(separator: int) -> bytes:
    """Return all that an empty row may hold."""
    return b'%c\n\t "' % separator


def _among(characters: NDArray[np.uint8], chosen: bytes) -> NDArray[np.bool_]:
    return np.logical_or.reduce([characters == each for each in chosen])

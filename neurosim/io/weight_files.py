"""Emergent's weight files: JSON, plain or gzipped, and the text format of the C++ versions."""

import gzip
import json
import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.atomic import FilePath, atomic_writer
from neurosim.errors import ValidationError

_GZIP_START = b"\x1f\x8b"
_CPP_KEYS = {"acts_m_avg": "ActMAvg", "acts_p_avg": "ActPAvg"}
_CPP_TAG = re.compile(r"<(/?\w+)\s*(.*?)\s*>")


@dataclass
class PathWeights:
    """The synapses of one projection, as lists of equal length. Unit numbers are flat."""

    sender: str
    senders: NDArray[np.int64]
    receivers: NDArray[np.int64]
    weights: NDArray[np.float32]
    scales: NDArray[np.float32] | None = None
    metadata: dict[str, str] = field(default_factory=dict)

    def mask(self, receivers: int, senders: int) -> NDArray[np.bool_]:
        """Return which synapses exist between layers of these sizes, for `neurosim.Mask`."""
        exists = np.zeros((receivers, senders), bool)
        exists[self.receivers, self.senders] = True
        return exists


@dataclass
class LayerWeights:
    """A layer's incoming projections, and any values per unit, such as `Bias`."""

    name: str
    paths: list[PathWeights] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)
    units: dict[str, list[float]] = field(default_factory=dict)


@dataclass
class Weights:
    """All that a weight file holds."""

    network: str
    layers: list[LayerWeights] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)


def read_weights(path: FilePath) -> Weights:
    """Read a weight file without a network. Its content, not its name, decides the format."""
    data = Path(path).read_bytes()
    try:
        text = (gzip.decompress(data) if data.startswith(_GZIP_START) else data).decode("utf-8-sig")
        return _from_cpp(text) if text.lstrip().startswith("<Fmt") else _from_json(json.loads(text))
    except json.JSONDecodeError as error:
        cause = (
            f"it is neither JSON ({error.msg}: line {error.lineno}, column {error.colno}) nor C++ "
            "Emergent's text format, which starts with <Fmt TEXT>. It may have been cut short"
        )
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        cause = f"its compressed data is cut short or damaged ({error})"
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text. From C++ Emergent, save the weights with the TEXT format"
    except ValidationError as error:
        cause = str(error)
    raise ValidationError(f"Cannot read weights from {path}: {cause}.")


def write_weights(weights: Weights, path: FilePath) -> None:
    """Write Emergent's JSON with all the digits of each weight, gzipped if the name ends in .gz."""
    layers = [
        {"Layer": layer.name, "MetaData": layer.metadata}
        | ({"Units": layer.units} if layer.units else {})
        | {"Paths": [_path_to_json(incoming) for incoming in layer.paths] or None}
        for layer in weights.layers
    ]
    document = {"Network": weights.network, "MetaData": weights.metadata, "Layers": layers}
    data = json.dumps(document, allow_nan=False).replace('{"Ri"', '\n{"Ri"').encode() + b"\n"
    with atomic_writer(path) as file:
        file.write(gzip.compress(data, 1, mtime=0) if Path(path).suffix.lower() == ".gz" else data)


def _path_to_json(path: PathWeights) -> dict[str, Any]:
    order = np.lexsort((path.senders, path.receivers))
    receivers, starts = np.unique(path.receivers[order], return_index=True)
    entries = []
    for receiver, own in zip(receivers.tolist(), np.split(order, starts)[1:], strict=True):
        entry = {"Ri": receiver, "N": len(own), "Si": path.senders[own].tolist()}
        for key, values in [("Wt", path.weights), ("Wt1", path.scales)]:
            if values is not None:
                entry[key] = values[own].astype(str).astype(float).tolist()  # 0.1, not 0.100000001
        entries.append(entry)
    return {"From": path.sender, "MetaData": path.metadata, "Rs": entries}


def _from_json(document: Any) -> Weights:
    layers = _member(document, "Layers", list, "the file")
    weights = Weights(str(document.get("Network", "")), metadata=_metadata(document, "the file"))
    for number, entry in enumerate(layers):
        name = _member(entry, "Layer", str, f"item {number} of 'Layers'")
        where = f"layer {name!r}"
        paths = _member(entry, "Prjns" if "Prjns" in entry else "Paths", list, where, absent=[])
        weights.layers.append(
            LayerWeights(
                name,
                [_path_from_json(path, where) for path in paths],
                _metadata(entry, where),
                _member(entry, "Units", dict, where, absent={}),
            )
        )
    return weights


def _path_from_json(entry: Any, layer: str) -> PathWeights:
    sender = _member(entry, "From", str, f"a path of {layer}")
    where = f"the path from {sender!r} to {layer}"
    synapses = _Synapses(sender)
    for unit in _member(entry, "Rs", list, where, absent=[]):
        receiver = _member(unit, "Ri", int, f"a unit in {where}")
        place = f"unit {receiver} in {where}"
        senders, weights, scales = (_member(unit, k, list, place, []) for k in ("Si", "Wt", "Wt1"))
        count = _member(unit, "N", int, place, absent=len(senders))
        if {len(senders), len(weights), len(scales) or count} != {count}:
            raise ValidationError(
                f"{place} has N = {count}, but {len(senders)} senders and {len(weights)} weights"
                + (f" and {len(scales)} scales" if scales else "")
            )
        synapses.receivers += [receiver] * count
        synapses.senders += senders
        synapses.weights += weights
        synapses.scales += scales or [1.0] * count
    synapses.metadata = _metadata(entry, where)
    return synapses.as_path(where)


def _member(owner: Any, key: str, kind: type, where: str, absent: Any = None) -> Any:
    if not isinstance(owner, dict):
        raise ValidationError(f"{where} should be an object with the key {key!r}")
    value = absent if owner.get(key) is None else owner[key]
    if not isinstance(value, kind):
        found = "nothing" if value is None else f"{value!r:.40}"
        raise ValidationError(f"{where} needs {key!r} (of type {kind.__name__}), but has {found}")
    return value


def _metadata(owner: Any, where: str) -> dict[str, str]:
    return {key: str(text) for key, text in _member(owner, "MetaData", dict, where, {}).items()}


@dataclass
class _Synapses:
    """A path that is still being read."""

    sender: str
    senders: list[int] = field(default_factory=list)
    receivers: list[int] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    scales: list[float] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)

    def as_path(self, where: str) -> PathWeights:
        senders = _numbers(self.senders, np.int64, f"a sender in {where}")
        receivers = _numbers(self.receivers, np.int64, f"a receiver in {where}")
        weights = _numbers(self.weights, np.float32, f"a weight in {where}")
        scales = _numbers(self.scales, np.float32, f"a scale in {where}")
        scaled = bool((scales != 1).any())
        return PathWeights(
            self.sender, senders, receivers, weights, scales if scaled else None, self.metadata
        )


def _numbers(values: list[Any], dtype: Any, what: str) -> NDArray[Any]:
    whole = dtype is np.int64
    kinds, low, high = ({int}, 0, 2**31) if whole else ({int, float}, -3e38, 3e38)
    for value in values:
        if type(value) not in kinds or not low <= value <= high:
            wanted = "a unit's number" if whole else "a finite number"
            raise ValidationError(f"{what} should be {wanted}, not {value!r:.40}")
    return np.array(values, dtype)


def _from_cpp(text: str) -> Weights:
    reader = _CppReader()
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        try:
            if tag := _CPP_TAG.fullmatch(line):
                reader.read_tag(*tag.groups())
            elif line:
                reader.read_numbers(*line.split())
        except ValueError as error:
            cause = error if isinstance(error, ValidationError) else "a number was expected"
            raise ValidationError(f"line {number} reads {line!r:.60}, but {cause}") from None
    if reader.open_tags:
        raise ValidationError(f"it is cut short: <{reader.open_tags[-1]}> is never closed")
    return reader.weights


class _CppReader:
    """Follows the nested tags of a C++ file, line by line."""

    NESTING = ("Lay", "Ug", "UgUn", "Un", "Cg", "Cn")

    def __init__(self) -> None:
        self.weights = Weights("")
        self.open_tags: list[str] = []
        self.paths: dict[tuple[str, str], _Synapses] = {}
        self.path = _Synapses("")
        self.receiver = self.first_in_group = self.synapses_due = 0

    def read_tag(self, tag: str, value: str) -> None:
        depth = len(self.open_tags)
        if tag.lstrip("/") not in self.NESTING:
            self._read_metadata(tag, value)
        elif self.open_tags and tag == f"/{self.open_tags[-1]}":
            self._close(self.open_tags.pop())
        elif self.NESTING[depth : depth + 1] == (tag,):
            self.open_tags.append(tag)
            self._open(tag, value)
        else:
            due = f"</{self.open_tags[-1]}>" if depth else "<Lay name>"
            raise ValidationError(f"{due} must come first")

    def read_numbers(self, *numbers: str) -> None:
        if self.open_tags[-1:] == ["Un"] and len(numbers) == 1:
            self.weights.layers[-1].units.setdefault("Bias", []).append(float(numbers[0]))
            return
        if self.open_tags[-1:] != ["Cn"] or len(numbers) not in (2, 3):
            raise ValidationError("a synapse is a sender, a weight and perhaps a scale, in <Cn>")
        self.path.receivers.append(self.receiver)
        self.path.senders.append(int(numbers[0]))
        self.path.weights.append(float(numbers[1]))
        self.path.scales.append(float(numbers[2]) if numbers[2:] else 1.0)
        self.synapses_due -= 1

    def _read_metadata(self, key: str, value: str) -> None:
        if key == "Fmt" and value != "TEXT":
            raise ValidationError("only weights saved with the TEXT format can be read")
        if key == "Name" and not self.open_tags:
            self.weights.network = value
        elif key != "Fmt" and value:
            owner = self.weights.layers[-1] if self.open_tags else self.weights
            metadata = self.path.metadata if "Cg" in self.open_tags else owner.metadata
            metadata[_CPP_KEYS.get(key, key)] = value

    def _open(self, tag: str, value: str) -> None:
        index, _, rest = value.partition(" ")
        match tag:
            case "Lay":
                self.weights.layers.append(LayerWeights(value))
                self.paths, self.first_in_group = {}, 0
            case "UgUn":
                self.receiver = self.first_in_group + int(index)
            case "Cg":
                sender = re.sub("^(Fm|From):", "", rest)
                self.path = self.paths.setdefault((index, sender), _Synapses(sender))
            case "Cn":
                self.synapses_due = int(value)

    def _close(self, tag: str) -> None:
        layer = self.weights.layers[-1]
        if tag == "Cn" and self.synapses_due:
            surplus = "more" if self.synapses_due < 0 else "fewer"
            raise ValidationError(f"the list has {surplus} synapses than its <Cn> tag says")
        if tag == "Ug":  # Each group of a layer counts its units from 0 again.
            self.first_in_group = self.receiver + 1
        if tag == "Lay":
            layer.paths = [
                path.as_path(f"the path from {path.sender!r} to layer {layer.name!r}")
                for path in self.paths.values()
            ]

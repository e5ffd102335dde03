"""Merges the steps of a cycle into one function, in which sizes and places are constants.

That spares the calls, and lets LLVM unroll short loops and drop whatever cannot matter. It gives
the same bits as the steps one by one. Real numbers stay data, so a changed parameter needs no more.
"""

import collections
from collections.abc import Collection, Sequence

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import NDArray

from neurosim.compiler import cache, processor, variants
from neurosim.compiler.steps import ADDRESS, REAL, WHOLE, Linked, Step

WORTHWHILE_CYCLES = 500_000
"""Compiling takes about as long as this many cycles. A process first runs as many without."""

# The fused function's frame. The frames of the steps follow.
BLOCK, PHASE, FAILED_STEP, FIRST_STEP = range(4)

_cycles_run: collections.Counter[str] = collections.Counter()
_addresses: dict[str, int] = {}


class Fusion:
    """Steps, each with the phases that it runs in, whose small arrays all lie in `block`."""

    def __init__(
        self,
        steps: Sequence[tuple[Step, Collection[int] | None]],
        block: NDArray[np.uint8],
        phase: NDArray[np.int64],
    ) -> None:
        self._steps = [step for step, _ in steps]
        self._calls = [
            (step.variant.name, None if phases is None else sorted(phases))
            for step, phases in steps
        ]
        self._constants = _constants(self._steps, block)
        self._name = cache.name_for("cycle", (self._calls, self._constants.tobytes().hex()))
        frames = [step.frame.ctypes.data for step in self._steps]
        self._frame = np.array([block.ctypes.data, phase.ctypes.data, 0, *frames], np.int64)
        self._is_kept = self._name in _addresses or cache.read(self._name) is not None

    def has_become_worthwhile(self, more_cycles: int) -> bool:
        _cycles_run[self._name] += more_cycles
        return self._is_kept or _cycles_run[self._name] >= WORTHWHILE_CYCLES

    def linked(self) -> Linked:
        with processor.lock:
            if self._name not in _addresses:
                code = cache.kept(self._name, self._compiled)
                _addresses[self._name] = variants.load(self._name, code)
        return Linked(
            _addresses[self._name],
            self._frame,
            lambda when: self._steps[self._frame[FAILED_STEP]].failure(when),
        )

    def _compiled(self) -> bytes:
        used = {step.variant for step in self._steps}
        module = llvm.parse_assembly(self._assembly())
        for variant in sorted(used, key=lambda variant: variant.name):
            module.link_in(llvm.parse_bitcode(variant.parts()[1]))
        return processor.optimise(module, self._name, vectorise=False)

    def _assembly(self) -> str:
        lines = [f"declare i64 @{name}(ptr)" for name in sorted({call[0] for call in self._calls})]
        lines.append(f"define i64 @{self._name}(ptr noalias %frame) nounwind {{")
        lines += [f"%f{n} = alloca [{len(step.frame)} x i64]" for n, step in enumerate(self._steps)]
        lines += [*_load("%block", "ptr", "%frame", BLOCK), *_load("%now", "ptr", "%frame", PHASE)]
        lines += ["%phase = load i64, ptr %now", "br label %step0"]
        constants = iter(self._constants.tolist())
        for n, (name, phases) in enumerate(self._calls):
            cases = " ".join(f"i64 {phase}, label %run{n}" for phase in phases or ())
            otherwise = f"%run{n}" if phases is None else f"%step{n + 1}"
            lines += [f"step{n}:", f"switch i64 %phase, label {otherwise} [{cases}]", f"run{n}:"]
            lines += _load(f"%own{n}", "ptr", "%frame", FIRST_STEP + n)
            for place, kind in enumerate(self._steps[n].words.kinds):
                lines += _filled(n, place, kind, next(constants))
            lines += [
                f"%result{n} = call i64 @{name}(ptr %f{n})",
                f"%ok{n} = icmp ne i64 %result{n}, 0",
                f"br i1 %ok{n}, label %step{n + 1}, label %failed{n}",
                f"failed{n}:",
                *_store(f"%why{n}", f"i64 {n}", "%frame", FAILED_STEP),
                "ret i64 0",
            ]
        return "\n".join([*lines, f"step{len(self._calls)}:", "ret i64 1", "}"])


def _constants(steps: Sequence[Step], block: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Return each word that is a whole number, or an address as its offset in the block."""
    words = np.concatenate([np.empty(0, np.int64), *(step.frame for step in steps)])
    kinds = np.concatenate([np.empty(0, np.int8), *(step.words.kinds for step in steps)])
    offsets = words - block.ctypes.data
    is_inside = (kinds == ADDRESS) & (offsets >= 0) & (offsets < block.size)
    return np.where(kinds == WHOLE, words, np.where(is_inside, offsets, -1))


def _filled(step: int, place: int, kind: int, known: int) -> list[str]:
    """Put one word into the frame that the step is handed, which LLVM then dissolves."""
    name = f"%w{step}_{place}"
    llvm_type = {WHOLE: "i64", REAL: "float", ADDRESS: "ptr"}[kind]
    if known < 0 and kind != WHOLE:
        lines = _load(name, llvm_type, f"%own{step}", place)
    elif kind == ADDRESS:
        lines = [f"{name} = getelementptr inbounds i8, ptr %block, i64 {known}"]
    else:
        lines = [f"{name} = add i64 0, {known}"]
    return lines + _store(f"{name}to", f"{llvm_type} {name}", f"%f{step}", place)


def _load(name: str, llvm_type: str, frame: str, place: int) -> list[str]:
    return [
        _place(f"{name}at", frame, place),
        f"{name} = load {llvm_type}, ptr {name}at, !invariant.load !{{}}",
    ]


def _store(name: str, value: str, frame: str, place: int) -> list[str]:
    return [_place(name, frame, place), f"store {value}, ptr {name}"]


def _place(name: str, frame: str, place: int) -> str:
    return f"{name} = getelementptr inbounds i64, ptr {frame}, i64 {place}"

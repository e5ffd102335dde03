"""The CPU that code is made for, and LLVM's part in making it.

Arithmetic is strict: no sum is reordered, and no multiplication is fused with an addition. So the
width of the vectors changes the speed and never a bit of a result.
"""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator

import llvmlite.binding as llvm

lock = threading.RLock()
"""LLVM's modules share one context, and its options are global."""

_V3 = ("avx2", "fma", "bmi2", "lzcnt", "movbe", "f16c")
_V4 = (*_V3, "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl")
_WIDE = "-prefer-256-bit,+prefer-no-scatter"
"""Scattered elements are quicker to store one by one."""
_WIDE_OPTIONS = {
    "prefer-predicate-over-epilogue": ("predicate-else-scalar-epilogue", "scalar-epilogue"),
    "vectorizer-maximize-bandwidth": ("true", "false"),
}


@functools.cache
def cpu() -> tuple[str, str]:
    """Return its name and features. CPUs of one level share their code, as on a cluster's disk."""
    name, features = os.environ.get("NUMBA_CPU_NAME"), llvm.get_host_cpu_features()
    if not name and all(map(features.get, _V3)):
        name = "x86-64-v4" if all(map(features.get, _V4)) else "x86-64-v3"
    usual = {"x86-64-v4": _WIDE}.get(name, "") if name else features.flatten()
    return name or llvm.get_host_cpu_name(), os.environ.get("NUMBA_CPU_FEATURES", usual)


def has_wide_vectors() -> bool:
    """Whether a vector holds 16 numbers and can be masked, as with AVX-512."""
    return cpu() == ("x86-64-v4", _WIDE)


def target_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"  # as Numba chooses
    return target.create_target_machine(
        *cpu(), opt=3, reloc=relocation, codemodel="jitdefault", jit=True
    )


def optimise(module: llvm.ModuleRef, entry: str, *, vectorise: bool) -> bytes:
    """Inline all into the entry, optimise that in place, and return it as loadable code.

    Most loops are short. So one is either vectorised, with a mask in place of a scalar tail where
    the CPU allows, or else unrolled, once its length is known.
    """
    machine = target_machine()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for symbol in [*module.functions, *module.global_variables]:
        if symbol.name != entry and not symbol.is_declaration:
            symbol.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3 if vectorise else 2)
    tuning.loop_vectorization, tuning.loop_unrolling = vectorise, not vectorise
    tuning.loop_interleaving = tuning.slp_vectorization = False
    passes = llvm.create_pass_builder(machine, tuning)
    # Inlining keeps the promise that arrays are distinct only once tuples are taken apart.
    tidy = llvm.create_new_module_pass_manager()
    tidy.add_always_inliner_pass()
    tidy.add_sroa_pass()
    tidy.add_instruction_combine_pass()
    tidy.add_simplify_cfg_pass()
    tidy.add_instruction_combine_pass()
    if vectorise:
        tidy.run(module, passes)
    for function in module.functions:
        if function.name != entry and not function.is_declaration:
            function.add_function_attribute("alwaysinline")
    with _options(_WIDE_OPTIONS if has_wide_vectors() else {}):
        passes.getModulePassManager().run(module, passes)
    outside = [s.name for s in [*module.functions, *module.global_variables] if s.is_declaration]
    needs = " ".join(each for each in outside if not each.startswith("llvm."))
    return needs.encode() + b"\n" + machine.emit_object(module.clone())


@contextlib.contextmanager
def _options(options: dict[str, tuple[str, str]]) -> Iterator[None]:
    """Give LLVM's global options their first value for a while, and then their usual one."""
    try:
        for name, (ours, _) in options.items():
            llvm.set_option("", f"-{name}={ours}")
        yield
    finally:
        for name, (_, usual) in options.items():
            llvm.set_option("", f"-{name}={usual}")


@functools.cache
def _engine() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())


def lacks_runtime(code: bytes) -> bool:
    """Whether the code calls functions that only Numba provides, and Numba has not yet."""
    return not all(map(llvm.address_of_symbol, code.partition(b"\n")[0].decode().split()))


def load(entry: str, code: bytes) -> int:
    """Return the address of the entry in what `optimise` gave."""
    engine = _engine()
    engine.add_object_file(llvm.ObjectFileRef.from_data(code.partition(b"\n")[2]))
    engine.finalize_object()
    return engine.get_function_address(entry)

"""Compiles a kernel to object code. This, `intrinsics` and `dataflow` use Numba's internals.

Numba types and lowers the Python. LLVM's optimiser then runs once, on the whole kernel, with
settings that suit short loops: no unrolling and no interleaving.
"""

import collections
import contextlib
import functools
import linecache
import re
import types as python_types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir as llvm_ir
from numba import types
from numba.core import compiler, compiler_lock, compiler_machinery, ir, registry
from numba.core.untyped_passes import LiteralPropagationSubPipelinePass
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from neurosim.build import cache, source
from neurosim.build.intrinsics import (
    HALF_WORD,
    INTRINSICS,
    UNCHECKED_VERSIONS,
    VECTOR_VERSIONS,
    WORD,
)
from neurosim.errors import ValidationError

OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},  # NaN and infinity keep their meaning
    "_nrt": False,  # no allocation, hence no reference counts
}
_FORBIDDEN = {
    "missing Environment": "needs the Python interpreter, as `print` does. Record a variable "
    "instead, or run the kernel as plain Python with NUMBA_DISABLE_JIT=1.",
    "_random_state(": "draws random numbers that no seed controls. Declare `stream = "
    "random_stream()`, and call `kernels.uniform(self.stream)` or `kernels.normal(self.stream)`.",
}
"""By a trace that it leaves in the compiled code: what would hang, or never repeat."""


def compile_kernel(
    code: source.Source, layout: Any, distinct: bool, checked: bool, name: str, label: str
) -> tuple[list[str], bytes]:
    """Return the outside symbols and the object code of `name(frame) -> 1, or 0 if it raised`."""
    with compiler_lock.global_compiler_lock, _self_contained():
        try:
            callback = _callback(code, layout, distinct, checked)
        except Exception as error:  # Numba has no one kind for this
            raise ValidationError(refusal(code.function, label, error)) from error
        assembly = callback.inspect_llvm()
        for trace, advice in _FORBIDDEN.items():
            if trace in assembly:
                raise ValidationError(f"The kernel {label} {advice}")
        return _optimise(assembly, callback.native_name, name)


def refusal(function: source.Function, label: str, error: Exception) -> str:
    return (
        f"The kernel {label} does not compile{_place(function, str(error))}\nA kernel is "
        "loops and arithmetic on single elements. It cannot make new arrays, use text, or "
        "call a method or itself. To run it as plain Python, set NUMBA_DISABLE_JIT=1."
    )


def _place(function: source.Function, message: str) -> str:
    """Pick the innermost line of the kernel's file out of Numba's long message."""
    path = function.__code__.co_filename
    lines = re.findall(rf'{re.escape(Path(path).name)}(?:", line | \()(\d+)', message)
    if not lines:
        return "."
    return f", at {path}, line {lines[0]}:\n    {linecache.getline(path, int(lines[0])).strip()}"


def _callback(code: source.Source, layout: Any, distinct: bool, checked: bool) -> Any:
    body = _jit(code, _DistinctArrays if distinct else _Float32Literals, checked, inline=False)
    unpack = _unpacker(layout)

    def entry(frame: Any) -> int:
        try:  # left to Numba, an exception would need its runtime, which is slow to load
            body(*unpack(frame))
        except:  # noqa: E722
            return 0
        return 1

    return numba.cfunc(types.int64(types.CPointer(types.int64)), **OPTIONS)(entry)


def provide_runtime() -> None:
    """Register the C functions through which compiled code raises an exception."""
    with compiler_lock.global_compiler_lock:
        registry.cpu_target.target_context.refresh()


@contextlib.contextmanager
def _self_contained() -> Iterator[None]:
    """Have Numba leave the optimising to us, and copy arrays in place of noting their addresses."""
    provide_runtime()  # first, or Numba would keep the low setting for its other users
    config: Any = numba.config
    kind, level = type(registry.cpu_target.target_context), config.OPT
    usual = kind.make_constant_array

    def copied_in(context: Any, *arguments: Any) -> Any:
        return usual(context.subtarget(allow_dynamic_globals=False), *arguments)

    config.OPT, kind.make_constant_array = type(level)(0), copied_in
    try:
        yield
    finally:
        config.OPT, kind.make_constant_array = level, usual


def _optimise(assembly: str, entry: str, name: str) -> tuple[list[str], bytes]:
    module = llvm.parse_assembly(assembly.replace("{ noinline }", "{ nounwind }"))
    for symbol in [*module.functions, *module.global_variables]:
        if symbol.name == entry:
            symbol.name = name
        elif not symbol.is_declaration:
            symbol.linkage = "internal"
    machine = cache.target_machine()
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = True
    tuning.loop_interleaving = tuning.loop_unrolling = tuning.slp_vectorization = False
    passes = llvm.create_pass_builder(machine, tuning)
    # Inlining keeps the promise that arrays are distinct only once tuples are taken apart.
    tidy = llvm.create_new_module_pass_manager()
    tidy.add_sroa_pass()
    tidy.add_instruction_combine_pass()
    tidy.add_simplify_cfg_pass()
    tidy.add_instruction_combine_pass()
    tidy.run(module, passes)
    for function in module.functions:
        if function.name != name and not function.is_declaration:
            function.add_function_attribute("alwaysinline")
    passes.getModulePassManager().run(module, passes)
    outside = [s.name for s in [*module.functions, *module.global_variables] if s.is_declaration]
    return [each for each in outside if not each.startswith("llvm.")], machine.emit_object(module)


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _NarrowLiterals(compiler_machinery.FunctionPass):
    """Makes `1 - 0.5 * x` float32 where x is, as in NumPy. Numba alone would widen it."""

    _name = "neurosim_narrow_literals"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                if isinstance(assignment.value, ir.Const | ir.Global | ir.FreeVar):
                    value = assignment.value.value
                    if type(value) is float and not (
                        0 < abs(value) < 1e-37 or 1e38 < abs(value) < np.inf
                    ):
                        assignment.value = ir.Const(np.float32(value), assignment.loc)
                    elif type(value) is int and abs(value) < 2**15:
                        assignment.value = ir.Const(np.int16(value), assignment.loc)
        return True


class _Float32Literals(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_NarrowLiterals, LiteralPropagationSubPipelinePass)
        pipeline.finalize()
        return [pipeline]


class _DistinctArrays(_Float32Literals):
    def define_pipelines(self) -> list[Any]:
        self.state.flags.noalias = True
        return super().define_pipelines()


_helpers: dict[tuple[str, bool], Any] = {}


def _jit(original: source.Source, pipeline: Any, checked: bool, inline: bool) -> Any:
    """Compile a copy of the function, in which each helper that it calls is compiled too."""
    function, values = original.function, original.outside
    scope: dict[str, Any] = {"__name__": function.__module__, "__builtins__": __builtins__}
    for path, value in values.items():  # a module comes before its members
        if any(other.startswith(f"{path}.") for other in values):
            value = python_types.ModuleType(value.__name__)
        parent, _, member = path.rpartition(".")
        scope[path] = _helper(value, checked) if source.is_helper(value) else value
        if parent:
            setattr(scope[parent], member, scope[path])
    code = function.__code__
    cells = tuple(python_types.CellType(scope[name]) for name in code.co_freevars)
    copy = python_types.FunctionType(code, scope, None, original.defaults, cells)
    options: Any = OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    options |= {"boundscheck": checked, "forceinline": inline}
    return numba.njit(pipeline_class=pipeline, **options)(copy)


def _helper(function: source.Function, checked: bool) -> Any:
    if function in INTRINSICS:
        return INTRINSICS[function]
    versions = VECTOR_VERSIONS if checked else VECTOR_VERSIONS | UNCHECKED_VERSIONS
    code = source.read(versions.get(function, function))
    if (code.digest, checked) not in _helpers:
        _helpers[code.digest, checked] = _jit(code, _Float32Literals, checked, inline=True)
    return _helpers[code.digest, checked]


def _unpacker(layout: Any) -> Any:
    """Return a function that reads a frame, as `steps.Step` packed it, into typed arguments."""
    result = types.Tuple([_type_of(item) for item in layout])

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        positions = iter(range(2**31))

        def word() -> Any:
            return builder.load(builder.gep(arguments[0], [WORD(next(positions))]))

        def count() -> Any:  # known to be positive, so an index built on it needs no wrap-around
            return builder.zext(builder.trunc(word(), HALF_WORD), WORD)

        def read(item: Any) -> Any:
            kind = _type_of(item)
            match item:
                case ("group", members):
                    return context.make_tuple(builder, kind, [read(each) for _, each in members])
                case ("several", members):
                    return context.make_tuple(builder, kind, [read(each) for each in members])
                case ("switch", value):
                    return context.get_constant(kind, value)
                case ("count",):
                    return count()
                case ("integer",):
                    return word()
                case ("real",):
                    return builder.bitcast(builder.trunc(word(), HALF_WORD), llvm_ir.FloatType())
                case ("array", _, 0):
                    pointer = context.get_data_type(kind).as_pointer()
                    return context.unpack_value(builder, kind, builder.inttoptr(word(), pointer))
            array = context.make_array(kind)(context, builder)
            data = builder.inttoptr(word(), array.data.type)
            shape = [count() for _ in range(kind.ndim)]
            strides = [WORD(np.dtype(item[1]).itemsize)]
            for length in reversed(shape[1:]):
                strides.insert(0, builder.mul(strides[0], length))
            populate_array(array, data, shape, strides, strides[-1], meminfo=None)
            return array._getvalue()

        return context.make_tuple(builder, result, [read(item) for item in layout])

    return intrinsic(lambda typing, frame: (result(frame), generate))


@functools.cache
def _type_of(item: Any) -> Any:
    if item[0] == "group":
        names = collections.namedtuple("View", [name for name, _ in item[1]])  # type: ignore[misc]
        return types.NamedTuple([_type_of(each) for _, each in item[1]], names)
    if item[0] == "several":
        return types.BaseTuple.from_types([_type_of(each) for each in item[1]])
    if item[0] == "array":
        element = numba.from_dtype(np.dtype(item[1]))
        return types.Array(element, item[2], "C") if item[2] else element
    return {"switch": types.boolean, "real": types.float32}.get(item[0], types.int64)

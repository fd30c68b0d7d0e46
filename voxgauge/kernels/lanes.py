"""A vector of `LANES` float32 values, for use inside kernels.

numba vectorises only simple loops. With this type a kernel keeps whole vectors in registers and works on
`LANES` frames at once. LLVM maps it to AVX-512, AVX2 or NEON. `+`, `-`, `*` and `/` work lane by lane.
Arrays must be contiguous float32, and are indexed as if flat.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from voxgauge.arrays import Floats
from voxgauge.kernels.cache import inlined

LANES = 16 if binding.get_host_cpu_features().get("avx512f") else 8

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"lanes{LANES}")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _FLOATS.as_pointer())


def _is_flat(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


def _call(builder: Any, name: str, *args: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(args))
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), args)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature.args[0], *args[:2]), align=4)

    return (_lanes(array, types.intp), build) if _is_flat(array) else None


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature.args[0], *args[:2]), align=4)

    return (types.void(array, types.intp, _lanes), build) if _is_flat(array) else None


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """The same number in every lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_FLOATS(ir.Undefined), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INTS(None))

    return _lanes(types.float32), build


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return _lanes(_lanes, _lanes), build


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *args), *args)

    return _lanes(_lanes, _lanes), build


@intrinsic
def sqrt(_: Any, x: Any) -> Any:
    return _lanes(_lanes), lambda context, builder, signature, args: _call(builder, "sqrt", *args)


@intrinsic
def _floor(_: Any, x: Any) -> Any:
    return _lanes(_lanes), lambda context, builder, signature, args: _call(builder, "floor", *args)


@intrinsic
def _power_of_two(_: Any, whole: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        biased = builder.add(builder.fptosi(args[0], _INTS), _INTS([127] * LANES))
        return builder.bitcast(builder.shl(biased, _INTS([23] * LANES)), _FLOATS)

    return _lanes(_lanes), build


@intrinsic
def _binary_exponent(_: Any, x: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        biased = builder.lshr(builder.bitcast(args[0], _INTS), _INTS([23] * LANES))
        return builder.sitofp(builder.sub(biased, _INTS([127] * LANES)), _FLOATS)

    return _lanes(_lanes), build


@intrinsic
def transpose(_: Any, source: Any, first: Any, stride: Any, target: Any, at: Any) -> Any:
    """Read `LANES` vectors that lie `stride` apart from `first`, and write their transpose from `at` on."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def address(array: int, start: Any, step: Any, row: int) -> Any:
            index = builder.add(start, builder.mul(step, step.type(row)))
            return _address(context, builder, signature.args[array], args[array], index)

        rows = [builder.load(address(0, args[1], args[2], row), align=4) for row in range(LANES)]
        half = LANES // 2
        masks = [_INTS([base + lane // 2 + lane % 2 * LANES for lane in range(LANES)]) for base in (0, half)]
        for _ in range(half.bit_length()):  # each round interleaves the two halves of the rows
            rows = [builder.shuffle_vector(a, b, mask) for a, b in zip(rows, rows[half:]) for mask in masks]
        for row, values in enumerate(rows):
            builder.store(values, address(3, args[4], args[4].type(LANES), row), align=4)

    fits = _is_flat(source) and _is_flat(target)
    return (types.void(source, types.intp, types.intp, target, types.intp), build) if fits else None


def _define(operation: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=["contract"])

        return _lanes(_lanes, _lanes), build

    @overload(operation, jit_options={"forceinline": True})
    def choose(a, b):  # type: ignore[no-untyped-def]  # numba wants the same signature as the lambda's
        return (lambda a, b: apply(a, b)) if a == _lanes and b == _lanes else None


for _name in "add", "sub", "mul", "truediv":
    for _prefix in "", "i":
        _define(getattr(operator, _prefix + _name), "f" + _name[-3:])


@inlined
def exp(x: Any) -> Any:
    """Good to three parts in a million. Arguments under -60 count as -60, which keeps denormals away."""
    x = maximum(x, splat(-60.0))
    whole = _floor(x * splat(1.44269504) + splat(0.5))
    r = x - whole * splat(0.69314718)
    series = splat(1 / 6) + r * (splat(1 / 24) + r * splat(1 / 120))
    return (splat(1.0) + r * (splat(1.0) + r * (splat(0.5) + r * series))) * _power_of_two(whole)


@inlined
def log(x: Any) -> Any:
    """For positive normal numbers, by the series of 2 artanh((m - 1) / (m + 1))."""
    whole = _binary_exponent(x * splat(1.41421356))
    m = x * _power_of_two(splat(0.0) - whole)
    z = (m - splat(1.0)) / (m + splat(1.0))
    s = z * z
    series = splat(2.0) + s * (splat(2 / 3) + s * (splat(2 / 5) + s * splat(2 / 7)))
    return whole * splat(0.69314718) + z * series


@inlined
def scratch(size: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    room = np.zeros(size + 16, np.float32)
    skip = (64 - np.int64(room.ctypes.data) % 64) % 64 // 4
    return room[skip : skip + size]

"""The `kernel` decorator: numba without the GIL, and with a disk cache that loads fast and is never stale."""

import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)

# The search relies on -inf, so only the liberties that keep infinities are taken.
_FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}
_sources = {Path(__file__), Path(__file__).with_name("lanes.py")}


@functools.cache
def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def _announce(message: str) -> None:
    log.info(message)


def _files_compiled_into(function: Callable[..., Any]) -> set[Path]:
    files = {Path(function.__code__.co_filename)}
    for name in function.__code__.co_names:
        callee = getattr(function.__globals__.get(name), "py_func", None)
        if callee is not None and callee is not function:
            files |= _files_compiled_into(callee)
    return files


class _KernelCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import its whole compiler (0.3 s), which finished machine code does not need.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            if (compiled := self._load_overload(sig, target_context)) is not None:
                return compiled
        _announce("Compiling for this computer. This takes up to a minute, and happens once.")
        return None

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # numba watches only the kernel's own file, and would miss an upgrade of a kernel that it calls.
        files = _files_compiled_into(self._py_func) | _sources
        return (*super()._index_key(sig, codegen), tuple(sorted(map(_digest, files))))


def kernel(function: Function) -> Function:
    """Compile `function` on its first call. Indexes are not checked: the public caller validates shapes."""
    dispatcher = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    try:
        dispatcher._cache = _KernelCache(function)
    except RuntimeError:  # neither the package nor the user's cache folder can be written
        _announce("Compiling on every run. Set NUMBA_CACHE_DIR to a folder that you can write, to do it once.")
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile a small function into each kernel that calls it."""
    return cast(Function, numba.njit(fastmath=_FAST_MATH, error_model="numpy", forceinline=True)(function))

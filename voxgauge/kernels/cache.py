"""The `kernel` decorator: numba without the GIL, and with a disk cache that loads fast and is never stale."""

import functools
import hashlib
import logging
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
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


class _FilePerKey(IndexDataCacheFile):
    """numba numbers its files in a shared index, so two kinds of CPU that compile at once can swap their code."""

    def _name(self, key: Any) -> str:
        return str(self._data_name(int(hashlib.sha256(repr((self._version, key)).encode()).hexdigest()[:16], 16)))

    def save(self, key: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs only the time to compile again
            self._save_data(self._name(key), data)

    def load(self, key: Any) -> Any:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            return self._load_data(self._name(key))


class _KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _FilePerKey(self._cache_path, self._impl.filename_base, None)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import its whole compiler (0.3 s), which finished machine code does not need.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            if (compiled := self._load_overload(sig, target_context)) is not None:
                return compiled
        _announce("Compiling for this computer. This takes up to a minute, once for each kind of task.")
        return None

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # numba watches only the kernel's own file, and would miss an upgrade of a kernel that it calls.
        files = _files_compiled_into(self._py_func) | _sources
        return repr(sig), codegen.magic_tuple(), sorted(map(_digest, files))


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

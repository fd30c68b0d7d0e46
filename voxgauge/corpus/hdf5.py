"""Writing HDF5 files. The library can crash when a write fails, so it is never told of one."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py


class _Forgiving(io.FileIO):
    error: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest and self.error is None:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = error
            return size or 0

    def check(self) -> None:
        if self.error is not None:
            raise OSError(self.error.errno, self.error.strerror, self.name)


@contextmanager
def new_hdf5(path: Path) -> Iterator[tuple[h5py.File, Callable[[], None]]]:
    """Yield the file, and a function that raises if a write has failed. That is also checked at the end."""
    with _Forgiving(path, "w+") as raw:
        try:
            with h5py.File(raw, "w", rdcc_nbytes=0) as file:
                yield file, raw.check
        finally:
            raw.check()

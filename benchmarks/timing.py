"""Timing whole commands. Linux and macOS only."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent
# A forced BLAS kernel would slow whichever side uses BLAS.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
ENVIRONMENT["OPENBLAS_NUM_THREADS"] = "1"


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_mb: float


def run_once(
    command: list[object],
    before: Callable[[], object] | None = None,
    *,
    cwd: Path | None = None,
    quiet: bool = False,
) -> Cost:
    if before:
        before()
    started = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL if quiet else None,
        env=ENVIRONMENT,
        cwd=cwd,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status):
        sys.exit(f"failed: {' '.join(map(str, command))}")
    peak_mb = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, peak_mb)


def median_cost(command: list[object], runs: int = 3, before: Callable[[], object] | None = None) -> Cost:
    """The median of each figure. Of three runs, that also sets aside one that had to compile."""
    return Cost(
        *(sorted(figures)[runs // 2] for figures in zip(*(run_once(command, before) for _ in range(runs))))
    )


def print_row(*cells: object) -> None:
    print(
        "|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True
    )


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))

"""The entry point of a recipe's own scripts, such as corpus importers."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path

from voxgauge.errors import VoxgaugeError


def run_script(main: Callable[..., None], usage: str | None) -> None:
    """Call `main` with the command line's paths, and turn a corpus that is not as expected into a message."""
    try:
        inspect.signature(main).bind(*sys.argv[1:])
    except TypeError:
        sys.exit(usage)
    try:
        main(*map(Path, sys.argv[1:]))
    except VoxgaugeError as error:
        sys.exit(str(error))
    except (OSError, KeyError, ValueError) as error:
        sys.exit(f"{sys.argv[1]} is not laid out as expected ({error}).\n  Give the corpus's top folder.")

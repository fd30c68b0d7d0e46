"""The entry points, and the one place where errors become messages and exit statuses."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated, NoReturn

import typer
from voxgauge.cli import (
    adapt,
    align,
    compare,
    coughs,
    data,
    decode,
    evaluate,
    features,
    infants,
    measure,
    merge,
    onsets,
    phones,
    prosody,
    recipe,
    score,
    screen,
    summary,
    train,
    words,
)
from voxgauge.cli.options import group

from voxgauge import __version__
from voxgauge.errors import NO_ROOM, VoxgaugeError

app = group("Measure speech. To score pronunciation, see pv-score --help; for speech onsets, chronset --help.")
app.command("score")(score.score)
app.command("summary")(summary.summary)
app.command("align")(align.align)
app.command("adapt")(adapt.adapt)
app.command("compare")(compare.compare)
app.command("measure")(measure.measure)
app.command("mcadams")(measure.mcadams)
app.command("cry")(infants.cry)
app.command("melody")(infants.melody)
app.command("merge")(merge.merge)
app.command("decode")(decode.decode)
for _module in phones, onsets, prosody, words, coughs, screen, data, features, train, evaluate, recipe:
    app.add_typer(_module.app, name=_module.__name__.rpartition(".")[2])


def _alone(command: Callable[..., None]) -> typer.Typer:
    single = group("")
    single.command(no_args_is_help=True, context_settings=app.info.context_settings)(command)
    return single


def _print_version(asked: bool) -> None:
    if asked:
        print(f"voxgauge {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def run(commands: typer.Typer, name: str, arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status."""
    debug = bool(os.environ.get("VOXGAUGE_DEBUG"))
    log = logging.getLogger("voxgauge")
    log.handlers = [logging.StreamHandler(sys.stderr)]
    log.setLevel(logging.DEBUG if debug else logging.INFO)
    try:
        commands(arguments, prog_name=name)
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 1
    except VoxgaugeError as error:
        log.error("%s: %s", name, error, exc_info=debug)
    except OSError as error:
        where = os.path.dirname(error.filename) if ".voxgauge-" in str(error.filename) else error.filename
        cause = f"{where or 'a file'}: {os.strerror(error.errno) if error.errno else error}"
        advice = "Check the path and its permissions."
        if error.errno in NO_ROOM:
            advice = "Nothing that was there has been changed. Free some space, and run the command again."
        log.error("%s: %s.\n  %s", name, cause, advice, exc_info=debug)
    except MemoryError:
        log.error("%s: out of memory.\n  Use fewer --jobs, or shorter recordings.", name)
    except Exception as error:
        advice = "Please report this, with what the command prints when VOXGAUGE_DEBUG=1 is set."
        log.error("%s: unexpected %s: %s\n  %s", name, type(error).__name__, error, advice, exc_info=debug)
    return 2


def _main(commands: typer.Typer, name: str) -> NoReturn:
    # Our own workers use the cores; BLAS's threads would only spin beside them.
    for variable in "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS":
        os.environ.setdefault(variable, "1")
    # Imports make a great many objects and no garbage.
    gc.set_threshold(50_000)
    # Once it has freed a block this large, glibc reuses memory for arrays instead of mapping fresh pages for each.
    bytes(30 << 20)
    # A scheduler's SIGTERM unwinds like Ctrl-C, so drafts are removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    status = run(commands, name)
    gc.freeze()  # the collections at exit would take a tenth of a short run
    sys.exit(status)


def voxgauge() -> NoReturn:
    _main(app, "voxgauge")


def pv_score() -> NoReturn:
    _main(_alone(score.score), "pv-score")


def chronset() -> NoReturn:
    if sys.argv[1:2] == ["tune"]:
        del sys.argv[1]
        _main(_alone(onsets.tune), "chronset tune")
    _main(_alone(onsets.mark), "chronset")

"""`voxgauge cry` and `voxgauge melody`."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from voxgauge.cli import options as o

log = logging.getLogger(__name__)

_NOTES_SHOWN = 24


def cry(
    source: o.Inputs,
    out: o.Out = None,
    tier: o.Segments = None,
    pattern: o.Pattern = None,
    share: o.Share = False,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    shard: o.Shard = "1/1",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Find an infant's cry units, their pitch and their modes. These are model-labelled, and no diagnosis."""
    from voxgauge.infants.cries import COLUMNS, UNIT_TIER, analyse_cries
    from voxgauge.reports.outputs import Outputs, write_results

    corpus = o.load_recordings(source, tier, pattern, run_commands)
    corpus = o.sharded(corpus, shard)
    outputs = Outputs(out or (), overwrite, share, UNIT_TIER)
    o.finish(write_results(analyse_cries(corpus, jobs=jobs), COLUMNS, corpus, outputs))


def melody(
    source: Annotated[Path, typer.Argument(metavar="TUNE", help="A MIDI file, or a recording of one voice.")],
    out: o.TableOut = None,
    epochs: Annotated[int, typer.Option(min=1, max=5000, help="How often the learner hears it.")] = 500,
    plot: o.Plot = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Let a bandit learn each next note of a tune, and give its learning curve."""
    from voxgauge.infants.melody import COLUMNS, learning_curve
    from voxgauge.infants.notes import note_name, read_notes

    rows = learning_curve(notes := read_notes(source), epochs)
    o.write_figures(COLUMNS, rows, out, overwrite, [source])
    _, accuracy, _, fixed, _ = rows[-1]
    heard = " ".join(map(note_name, notes[:_NOTES_SHOWN])) + " ..." * (len(notes) > _NOTES_SHOWN)
    log.info("Heard %d notes: %s", len(notes), heard)
    log.info("The last hearing had %.0f%% right; the best fixed rule gets %.0f%%.", 100 * accuracy, 100 * fixed)
    if plot is not None:
        from voxgauge.reports.melody_plot import plot_learning

        plot_learning(rows, plot, overwrite=overwrite)

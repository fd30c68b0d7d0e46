"""`voxgauge cry`, `voxgauge melody` and `voxgauge train filterbank`."""

from pathlib import Path
from typing import Annotated, cast

import typer
from voxgauge.cli import options as o


def cry(
    source: o.Inputs,
    out: o.Out = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    share: o.Share = False,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    shard: o.Shard = "1/1",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Find an infant's cry units, their pitch and their modes. These are model-labelled, and no diagnosis."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.infants.cries import COLUMNS, UNIT_TIER, analyse_cries
    from voxgauge.reports.outputs import Outputs, write_results

    corpus = load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands, transcripts=bool(tier))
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
    from voxgauge.infants.notes import read_notes
    from voxgauge.reports.outputs import Outputs, write_table

    rows = learning_curve(read_notes(source), epochs)
    write_table(COLUMNS, rows, Outputs(out or (), overwrite), inputs=[str(source)])
    if plot is not None:
        from voxgauge.reports.melody_plot import plot_learning

        plot_learning(rows, plot, overwrite=overwrite)


def filterbank(
    source: o.Inputs,
    out: o.ModelOut,
    filters: Annotated[int, typer.Option(min=13, max=128, help="Each lasts 8 ms.")] = 40,
    steps: Annotated[int, typer.Option(min=1, help="Each learns from a third of a second.")] = 5000,
    seed: Annotated[int, typer.Option(min=0, help="Another seed starts from other filters.")] = 0,
    plot: o.Plot = None,
    tier: o.Tier = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Learn a filterbank from raw audio by a ConvRBM. Its cepstra stand in for MFCCs, with --filterbank."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.corpus.ownership import check_folder_replaceable
    from voxgauge.features.learned import LearnedCepstra
    from voxgauge.features.stored_filterbank import save_filterbank
    from voxgauge.training.convrbm import train_filterbank

    check_folder_replaceable(out, overwrite=overwrite)
    corpus = load_corpus(source, tier=tier, run_commands=run_commands, transcripts=bool(tier))
    front_end, failures = train_filterbank(corpus, filters=filters, steps=steps, seed=seed, jobs=jobs)
    save_filterbank(front_end, out, overwrite=overwrite)
    if plot is not None:
        from voxgauge.reports.filter_plot import plot_filters

        plot_filters(cast(LearnedCepstra, front_end), plot, overwrite=overwrite)
    o.finish_writing(out, failures, overwrite)

"""`voxgauge evaluate`."""

from pathlib import Path
from typing import Annotated

import typer
from voxgauge.cli import options as o

app = o.group("Compare results with a reference. Intervals are 95%, from a bootstrap over speakers.")


@app.command()
def scores(
    table: Annotated[Path, typer.Argument(metavar="SCORES", help="A table from pv-score.")],
    ratings: Annotated[
        Path, typer.Argument(metavar="RATINGS", help="Columns utt, word_index, phone_index, rating, speaker.")
    ],
    out: o.TableOut = None,
    column: Annotated[
        list[str] | None, typer.Option(help="May be repeated. Default: score, posterior and gop.")
    ] = None,
    top_rating: o.TopRating = 2.0,
    wrong_below: Annotated[
        float | None, typer.Option(help="A lower mark is an error. Default: half the top.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Training ratings, for a baseline with no audio.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw DET curves in a .png, .svg or .pdf.")
    ] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Correlation, squared error and equal error rate against raters."""
    from voxgauge.metrics.agreement import COLUMNS, agreement_rows, read_trials
    from voxgauge.reports.outputs import Outputs, write_table

    limit = top_rating / 2 if wrong_below is None else wrong_below
    trials = read_trials(table, ratings, columns=column, baseline=baseline, top=top_rating)
    rows = [
        row for name in trials for row in agreement_rows(name, trials[name], top=top_rating, wrong_below=limit)
    ]
    write_table(COLUMNS, rows, Outputs(out or (), overwrite), inputs=[str(table), str(ratings), str(baseline)])
    if plot is not None:
        from voxgauge.reports.plots import plot_det

        plot_det(trials, plot, wrong_below=limit, overwrite=overwrite)


@app.command()
def phones(
    table: Annotated[
        Path, typer.Argument(metavar="PHONES", help="A table from 'phones recognize' or 'phones network'.")
    ],
    source: o.Input,
    out: o.TableOut = None,
    model: o.ModelName = "english",
    lexicon: o.LexiconFile = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Phone error rate against the transcripts of INPUT."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.metrics.edits import COLUMNS, phone_error_row, read_recognised
    from voxgauge.model import load_model
    from voxgauge.reports.outputs import Outputs, report_failures, write_table

    corpus = load_corpus(source, tier=tier, pattern=pattern, run_commands=True)  # no audio is read, so none runs
    row = phone_error_row(read_recognised(table), corpus, load_model(model, lexicon=lexicon).language)
    write_table(COLUMNS, [row], Outputs(out or (), overwrite), inputs=[str(table), *corpus.files])
    report_failures(corpus.failures, out or (), overwrite=overwrite)
    o.finish(corpus.failures)


@app.command()
def boundaries(
    table: Annotated[Path, typer.Argument(metavar="ALIGNMENT", help="A table from align.")],
    reference: Annotated[
        Path, typer.Argument(metavar="REFERENCE", help="A table of the same form, or a folder of TextGrids.")
    ],
    out: o.TableOut = None,
    overwrite: o.Overwrite = False,
) -> None:
    """The share of word and phone boundaries within 10, 25, 50 and 100 ms of the reference."""
    from voxgauge.metrics.boundaries import COLUMNS, boundary_rows, read_intervals
    from voxgauge.reports.outputs import Outputs, write_table

    rows = boundary_rows(read_intervals(table)[0], *read_intervals(reference))
    write_table(COLUMNS, rows, Outputs(out or (), overwrite), inputs=[str(table), str(reference)])


@app.command()
def onsets(
    table: Annotated[Path, typer.Argument(metavar="ONSETS", help="A table from chronset.")],
    reference: Annotated[
        Path, typer.Argument(metavar="MARKS", help="A table with the columns file and onset_ms.")
    ],
    out: o.TableOut = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Give the bias by this column of MARKS. Default: phone_class, first_phone."
        ),
    ] = None,
    speaker_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="What the intervals resample.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw a .png, .svg or .pdf.")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """The share of onsets within 10, 20 and 50 ms of the marks, R², residual SD, and bias by first phone."""
    from voxgauge.metrics.onsets import COLUMNS, GROUPINGS, onset_rows, pair_onsets
    from voxgauge.onset.marks import read_onsets
    from voxgauge.reports.outputs import Outputs, write_table

    groupings = by or list(GROUPINGS)
    marks = read_onsets(reference, speaker=speaker_column, labels=groupings, required=by or ())
    pairs = pair_onsets(read_onsets(table), marks)
    rows = onset_rows(pairs, groupings)
    write_table(COLUMNS, rows, Outputs(out or (), overwrite), inputs=[str(table), str(reference)])
    if plot is not None:
        from voxgauge.reports.onset_plot import plot_onsets

        plot_onsets(pairs, groupings, plot, overwrite=overwrite)

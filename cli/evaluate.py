"""`voxgauge evaluate`."""

from pathlib import Path
from typing import Annotated

import typer
from voxgauge.cli import options as o

from voxgauge.errors import InputError, UsageError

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
    top_grade: o.TopGrade = 10.0,
    wrong_below: Annotated[
        float | None, typer.Option(help="A lower mark is an error. Default: half the top.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Training ratings, for a baseline with no audio.")
    ] = None,
    by: Annotated[str, typer.Option(metavar="NAME", help="Also give the figures by this column of RATINGS.")] = "",
    sessions: Annotated[bool, typer.Option("--sessions", help="Take each speaker's phone as one trial.")] = False,
    plot: o.Plot = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Correlation, squared error and equal error rate against raters. The plot is of DET curves."""
    from voxgauge.metrics.agreement import COLUMNS, agreement_rows, grade_rows, read_trials

    limit = top_rating / 2 if wrong_below is None else wrong_below
    trials = read_trials(table, ratings, columns=column, baseline=baseline, top=top_rating, group=by)
    trials = {name: found.by_session() if sessions else found for name, found in trials.items()}
    rows = [
        row for name in trials for row in agreement_rows(name, trials[name], top=top_rating, wrong_below=limit)
    ]
    rows += [] if sessions or column else grade_rows(table, ratings, top_grade)
    o.write_figures(COLUMNS, rows, out, overwrite, [table, ratings, baseline])
    if plot is not None:
        from voxgauge.reports.det_plot import plot_det

        plot_det(trials, plot, wrong_below=limit, overwrite=overwrite)


@app.command("known-errors")
def known_errors(
    source: o.Inputs,
    out: o.TableOut = None,
    model: o.ModelName = "english",
    lexicon: o.LexiconFile = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Change one phone in the transcripts of correct speech, and count how often the verdicts find it."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.metrics.known_errors import COLUMNS, known_error_rows
    from voxgauge.model import load_model

    corpus = load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands)
    rows, failures = known_error_rows(corpus, load_model(model, lexicon=lexicon), jobs=jobs)
    o.write_figures(COLUMNS, rows, out, overwrite, corpus.files, failures)
    o.finish(failures)


@app.command()
def phones(
    table: Annotated[
        Path, typer.Argument(metavar="PHONES", help="A table from 'phones recognize' or 'phones network'.")
    ],
    source: o.Inputs,
    out: o.TableOut = None,
    model: o.ModelName = "english",
    lexicon: o.LexiconFile = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Phone error rate against the transcripts of INPUT."""
    from voxgauge.metrics.phone_errors import COLUMNS, phone_error_row, read_recognised
    from voxgauge.model import load_model

    corpus = o.load_transcripts(source, tier, pattern)
    row = phone_error_row(read_recognised(table), corpus, load_model(model, lexicon=lexicon).language)
    o.write_figures(COLUMNS, [row], out, overwrite, [table, *corpus.files], corpus.failures)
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
    from voxgauge.corpus.intervals import read_intervals
    from voxgauge.metrics.boundaries import COLUMNS, boundary_rows

    rows = boundary_rows(read_intervals(table)[0], *read_intervals(reference))
    o.write_figures(COLUMNS, rows, out, overwrite, [table, reference])


@app.command()
def onsets(
    table: Annotated[Path, typer.Argument(metavar="ONSETS", help="A table from chronset.")],
    reference: o.OnsetMarks,
    out: o.TableOut = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Give the bias by this column of MARKS. Default: phone_class, first_phone."
        ),
    ] = None,
    speaker_column: o.SpeakerColumn = None,
    plot: o.Plot = None,
    overwrite: o.Overwrite = False,
) -> None:
    """The share of onsets within 10, 20 and 50 ms of the marks, R², residual SD, and bias by first phone."""
    from voxgauge.metrics.onsets import COLUMNS, GROUPINGS, onset_rows, pair_onsets
    from voxgauge.onset.marks import read_onsets

    groupings = by or list(GROUPINGS)
    marks = read_onsets(reference, speaker=speaker_column, labels=groupings, required=by or ())
    pairs = pair_onsets(read_onsets(table), marks)
    rows = onset_rows(pairs, groupings)
    o.write_figures(COLUMNS, rows, out, overwrite, [table, reference])
    if plot is not None:
        from voxgauge.reports.onset_plot import plot_onsets

        plot_onsets(pairs, groupings, plot, overwrite=overwrite)


@app.command("word-boundaries")
def word_boundaries(
    tables: Annotated[
        list[Path], typer.Argument(metavar="BOUNDARIES...", help="Tables from 'prosody boundaries'.")
    ],
    reference: Annotated[
        Path, typer.Argument(metavar="REFERENCE", help="A table from align, or a folder of TextGrids.")
    ],
    out: o.TableOut = None,
    word_tier: o.WordTier = "words",
    speakers: Annotated[
        Path | None, typer.Option(metavar="INPUT", help="The corpus, which says who spoke.")
    ] = None,
    tier: o.Segments = None,
    pattern: o.Pattern = None,
    plot: o.Plot = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Precision and recall within 100 and 50 ms, matched one to one, beside evenly spaced guesses."""
    from voxgauge.corpus.intervals import read_intervals
    from voxgauge.metrics.word_boundaries import COLUMNS, evaluate_detections, read_detections

    truth, owners = read_intervals(reference)
    if speakers:
        owners = {u.name: u.speaker or "" for u in o.load_transcripts(speakers, tier, pattern).utterances}
    elif tier or pattern:
        raise UsageError(
            "--tier and --pattern are for the corpus that says who spoke.", "Give it with --speakers."
        )
    detections = {title: read_detections(path) for title, path in _titled(tables)}
    rows, curves = evaluate_detections(detections, truth, word_tier.lower(), owners)
    o.write_figures(COLUMNS, rows, out, overwrite, [*tables, reference])
    if plot is not None:
        from voxgauge.reports.boundary_plot import plot_curves

        plot_curves(curves, plot, overwrite=overwrite)


def _titled(tables: list[Path]) -> list[tuple[str, Path]]:
    distinct = len({path.stem for path in tables}) == len(tables)
    return [(path.stem if distinct else str(path), path) for path in tables]


@app.command()
def words(
    tables: Annotated[list[Path], typer.Argument(metavar="WORDS...", help="Tables from decode.")],
    source: o.Input,
    out: o.TableOut = None,
    language: o.LanguageCode = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Word error rate against the transcripts of INPUT, and each further table's difference from the first."""
    from voxgauge.corpus.records import Corpus, Failure
    from voxgauge.metrics.word_errors import COLUMNS, read_words, word_error_rows

    corpus = o.load_transcripts(source, tier, pattern)
    advice = "Put what is said in a .txt file of the same name, or in a table's text column."
    missing = InputError("the recording has no transcript.", advice)
    checked = (u if u.text is not None else Failure.of(u, missing) for u in corpus.utterances)
    corpus = Corpus.of([*corpus.failures, *checked], corpus.files)
    rows = word_error_rows({title: read_words(path) for title, path in _titled(tables)}, corpus, language)
    o.write_figures(COLUMNS, rows, out, overwrite, [*tables, *corpus.files], corpus.failures)
    o.finish(corpus.failures)


@app.command()
def labels(
    table: Annotated[Path, typer.Argument(metavar="LABELS", help="A table from 'prosody modality'.")],
    reference: Annotated[
        Path, typer.Argument(metavar="REFERENCE", help="A table of files and their true labels.")
    ],
    out: o.TableOut = None,
    label_column: o.LabelColumn = "modality",
    speaker_column: o.SpeakerColumn = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Each class's recall, and their mean."""
    from voxgauge.corpus.listing import read_labels
    from voxgauge.metrics.labels import COLUMNS, label_rows

    groups = read_labels(reference, speaker_column or "speaker", required=bool(speaker_column))
    rows = label_rows(table, read_labels(reference, label_column), "modality", groups)
    o.write_figures(COLUMNS, rows, out, overwrite, [table, reference])

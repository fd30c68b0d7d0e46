"""The commands of `voxgauge train` that make prosody models."""

from pathlib import Path
from typing import Annotated

import typer
from voxgauge.cli import options as o

from voxgauge.errors import UsageError

_INTERVALS_HELP = "A table from align, or a folder of TextGrids. Default: TextGrids beside the audio."


def boundaries(
    source: o.Inputs,
    out: o.ModelOut,
    intervals: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help=_INTERVALS_HELP + " One, or one for each input.")
    ] = None,
    word_tier: o.WordTier = "words",
    phrase_tier: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Your phrase labels. Default: model-labelled from the words."),
    ] = None,
    start_from: Annotated[
        str, typer.Option(metavar="MODEL", help="The detector to go on from, or none.")
    ] = "english",
    tier: o.Segments = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Train a word-boundary detector and phrase HMMs. Inputs in several languages give one model for all."""
    from voxgauge.corpus.intervals import Annotations
    from voxgauge.prosody.model import load_prosody_model, save_prosody_model
    from voxgauge.prosody.training import train_boundaries

    o.check_model_folder(out, overwrite, start_from)
    if intervals and len(intervals) not in (1, len(source)):
        raise UsageError(
            "the --intervals do not pair with the inputs.", "Give one for all, or one for each in order."
        )
    parts = [[path] for path in source] if intervals and len(intervals) > 1 else [source]
    corpora = (o.load_recordings(part, tier, pattern, run_commands) for part in parts)
    model, failures = train_boundaries(
        list(zip(corpora, map(Annotations, intervals) if intervals else [Annotations()])),
        word_tier=word_tier,
        phrase_tier=phrase_tier,
        start=None if start_from == "none" else load_prosody_model(start_from),
        jobs=jobs,
    )
    save_prosody_model(model, out, overwrite=overwrite)
    o.finish_writing(out, failures, overwrite)


def modality(
    source: o.Input,
    out: o.ModelOut,
    labels: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="A label for each recording. Default: INPUT.")
    ] = None,
    label_column: o.LabelColumn = "modality",
    clause_tier: Annotated[
        str | None, typer.Option(metavar="NAME", help="Learn from the labelled clauses of this tier instead.")
    ] = None,
    intervals: Annotated[Path | None, typer.Option(metavar="PATH", help=_INTERVALS_HELP)] = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Train clause HMMs and a classifier of sentences, for any set of labels."""
    from voxgauge.corpus.intervals import Annotations
    from voxgauge.corpus.listing import read_labels
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.prosody.model import save_prosody_model
    from voxgauge.prosody.training import train_modality

    by_tier = bool(clause_tier or intervals)
    if by_tier == bool(labels) and (by_tier or source.is_dir()):
        raise UsageError(
            "the labels need one source.", "Give a table with --labels, or a tier with --clause-tier."
        )
    o.check_model_folder(out, overwrite)
    corpus = load_corpus(
        source, tier=tier, pattern=pattern, run_commands=run_commands, transcripts=bool(tier) or not by_tier
    )
    given = Annotations(intervals) if by_tier else read_labels(labels or source, label_column)
    model, failures = train_modality(corpus, given, tier=clause_tier or "clauses", jobs=jobs)
    save_prosody_model(model, out, overwrite=overwrite)
    o.finish_writing(out, failures, overwrite)

"""`voxgauge train boundaries`, `modality` and `ngram`."""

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
    word_tier: Annotated[
        str, typer.Option(metavar="NAME", help="The tier whose boundaries are learned.")
    ] = "words",
    phrase_tier: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Your phrase labels. Default: model-labelled from the words."),
    ] = None,
    start_from: Annotated[
        str, typer.Option(metavar="MODEL", help="The detector to go on from, or none.")
    ] = "english",
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Train a word-boundary detector and phrase HMMs. Inputs in several languages give one model for all."""
    from voxgauge.corpus.intervals import Annotations
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.corpus.ownership import check_folder_replaceable
    from voxgauge.prosody.model import load_prosody_model, save_prosody_model
    from voxgauge.prosody.training import train_boundaries

    check_folder_replaceable(out, overwrite=overwrite, inputs=[f"{start_from}/model.json"])
    if intervals and len(intervals) not in (1, len(source)):
        raise UsageError(
            "the --intervals do not pair with the inputs.", "Give one for all, or one for each in order."
        )
    parts = [[path] for path in source] if intervals and len(intervals) > 1 else [source]
    corpora = (load_corpus(part, run_commands=run_commands, transcripts=False) for part in parts)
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
    label_column: Annotated[str, typer.Option(metavar="NAME", help="The table's column of labels.")] = "modality",
    clause_tier: Annotated[
        str | None, typer.Option(metavar="NAME", help="Learn from the labelled clauses of this tier instead.")
    ] = None,
    intervals: Annotated[Path | None, typer.Option(metavar="PATH", help=_INTERVALS_HELP)] = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Train clause HMMs and a classifier of sentences, for any set of labels."""
    from voxgauge.corpus.intervals import Annotations
    from voxgauge.corpus.listing import read_labels
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.corpus.ownership import check_folder_replaceable
    from voxgauge.prosody.model import save_prosody_model
    from voxgauge.prosody.training import train_modality

    by_tier = bool(clause_tier or intervals)
    if by_tier == bool(labels) and (by_tier or source.is_dir()):
        raise UsageError(
            "the labels need one source.", "Give a table with --labels, or a tier with --clause-tier."
        )
    check_folder_replaceable(out, overwrite=overwrite)
    corpus = load_corpus(source, run_commands=run_commands, transcripts=not by_tier)
    given = Annotations(intervals) if by_tier else read_labels(labels or source, label_column)
    model, failures = train_modality(corpus, given, tier=clause_tier or "clauses", jobs=jobs)
    save_prosody_model(model, out, overwrite=overwrite)
    o.finish_writing(out, failures, overwrite)


def ngram(
    source: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="A transcribed corpus, or a .txt with a sentence on each line."),
    ],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="ARPA", help="The file to write.")],
    order: Annotated[int, typer.Option(help="3 is a trigram.")] = 3,
    model: Annotated[
        str, typer.Option(metavar="MODEL", help="Whose lexicon and number rules split the text into words.")
    ] = "english",
    vocabulary: Annotated[Path | None, typer.Option(metavar="LEXICON", help="Allow these words too.")] = None,
    tier: o.Tier = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Estimate a Kneser-Ney word n-gram."""
    from voxgauge.corpus.lexicon import read_lexicon
    from voxgauge.corpus.ownership import check_replaceable
    from voxgauge.corpus.sentences import read_sentences
    from voxgauge.model import load_language
    from voxgauge.reports.outputs import text_file
    from voxgauge.search.ngram import estimate_ngrams

    if not overwrite:
        check_replaceable([out], inputs=map(str, source))
    sentences, failures = read_sentences(source, load_language(model), tier=tier)
    ngrams = estimate_ngrams(sentences, order, read_lexicon(vocabulary) if vocabulary else ())
    with text_file(out, overwrite=overwrite) as stream:
        stream.writelines(ngrams.arpa_lines())
    o.finish_writing(out, failures, overwrite)

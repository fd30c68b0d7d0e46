"""`voxgauge train`."""

from pathlib import Path
from typing import Annotated, cast

import typer
from voxgauge.cli import options as o
from voxgauge.cli import train_acoustic, train_prosody

app = o.group("Train models of phones, scores, onsets, prosody, word order and filters.")

for _command in train_acoustic.mono, train_acoustic.tri, train_acoustic.sgmm, train_acoustic.neural:
    app.command()(_command)


@app.command()
def scorer(
    source: o.Inputs,
    model: o.OldModel,
    out: o.NewModel,
    ratings: o.Ratings = None,
    top_rating: o.TopRating = 2.0,
    held_out: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL", help="From 'train neural --hold-out', to hear its fold. May be repeated."),
    ] = None,
    book: Annotated[
        bool, typer.Option("--book", help="Fit Yin and Rose's mapping of posteriors instead.")
    ] = False,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Fit the mapping from evidence to scores. An utterance with no rating counts as said correctly."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.corpus.ratings import read_ratings
    from voxgauge.model import load_model
    from voxgauge.pronunciation.fitting import train_scorer

    old = o.model_before(out, model, overwrite)
    trained = train_scorer(
        load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands),
        old,
        ratings=read_ratings(ratings, top_rating) if ratings else None,
        top_rating=top_rating,
        held_out=[load_model(name) for name in held_out or ()],
        mapping="book" if book else "evidence",
        jobs=jobs,
    )
    o.finish_training(trained, out, overwrite)


@app.command()
def heads(
    source: o.Inputs,
    model: o.OldModel,
    out: o.NewModel,
    cache: Annotated[Path, typer.Option(metavar="DIR", help="Where the encoder's frames are kept between runs.")],
    encoder: Annotated[
        str, typer.Option(metavar="NAME", help="A Whisper, wav2vec2 or HuBERT model's hub name, or its folder.")
    ] = "openai/whisper-small",
    layer: Annotated[
        list[int] | None, typer.Option(metavar="N", help="May be repeated. Default: three from the middle.")
    ] = None,
    ratings: o.Ratings = None,
    top_rating: o.TopRating = 2.0,
    top_grade: o.TopGrade = 10.0,
    alter: Annotated[bool, typer.Option(help="Also learn from errors made up by changing transcripts.")] = True,
    steps: Annotated[int, typer.Option(min=1, help="Each learns from 41 seconds of speech.")] = 2500,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Train a neural model on a pretrained encoder, from the alignments of MODEL. It needs the neural extra."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.corpus.ratings import read_grades, read_ratings
    from voxgauge.pronunciation.head_fitting import train_heads

    old = o.model_before(out, model, overwrite)
    trained = train_heads(
        load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands),
        old,
        cache,
        encoder=encoder,
        layers=layer or (),
        ratings=read_ratings(ratings, top_rating) if ratings else None,
        top_rating=top_rating,
        grades=read_grades(ratings, top_grade) if ratings else None,
        alter=alter,
        steps=steps,
        checkpoint=o.checkpoint_of(out),
        jobs=jobs,
    )
    o.finish_training(trained, out, overwrite)


@app.command()
def join(
    model: o.OldModel,
    other: Annotated[
        str, typer.Argument(metavar="OTHER", help="A model of the same phones, on another bandwidth.")
    ],
    out: o.NewModel,
    overwrite: o.Overwrite = False,
) -> None:
    """Join a wide-band and a telephone-band model. Each recording then gets the one that fits it."""
    from voxgauge.model import load_model
    from voxgauge.training.mixtures import Trained

    o.check_model_folder(out, overwrite, model, other)
    o.finish_training(Trained(load_model(model).with_bands_of(load_model(other)), []), out, overwrite)


@app.command()
def onsets(
    source: o.Inputs,
    out: o.ModelOut,
    model: Annotated[str, o.model_option("The phone model that aligns the speech.")] = "english",
    lexicon: o.LexiconFile = None,
    steps: Annotated[int, typer.Option(min=1, help="Each learns from 24 made-up trials.")] = 30_000,
    seed: Annotated[int, typer.Option(min=0, help="Another seed makes other trials.")] = 0,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Train an onset detector from clean, transcribed speech. To fit one to your marks, see chronset tune."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.model import load_model
    from voxgauge.onset.model import save_onset_model
    from voxgauge.onset.training import train_onsets

    o.check_model_folder(out, overwrite)
    corpus = load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands)
    aligner = load_model(model, lexicon=lexicon)
    detector, failures = train_onsets(corpus, aligner, steps=steps, seed=seed, jobs=jobs)
    save_onset_model(detector, out, overwrite=overwrite)
    o.finish_writing(out, failures, overwrite)


for _command in train_prosody.boundaries, train_prosody.modality:
    app.command()(_command)


@app.command()
def ngram(
    source: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="A transcribed corpus, or a .txt with a sentence on each line."),
    ],
    out: Annotated[Path, o.out_option("ARPA", "The file to write.")],
    order: Annotated[int, typer.Option(help="3 is a trigram.")] = 3,
    model: Annotated[str, o.model_option("Whose lexicon and number rules split the text into words.")] = "english",
    vocabulary: Annotated[Path | None, typer.Option(metavar="LEXICON", help="Allow these words too.")] = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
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
    sentences, failures = read_sentences(source, load_language(model), tier=tier, pattern=pattern)
    ngrams = estimate_ngrams(sentences, order, read_lexicon(vocabulary) if vocabulary else ())
    with text_file(out, overwrite=overwrite) as stream:
        stream.writelines(ngrams.arpa_lines())
    o.finish_writing(out, failures, overwrite)


@app.command()
def filterbank(
    source: o.Inputs,
    out: o.ModelOut,
    filters: Annotated[int, typer.Option(min=13, max=128, help="Each lasts 8 ms.")] = 40,
    steps: Annotated[int, typer.Option(min=1, help="Each learns from a third of a second.")] = 5000,
    seed: Annotated[int, typer.Option(min=0, help="Another seed starts from other filters.")] = 0,
    plot: o.Plot = None,
    tier: o.Segments = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Learn a filterbank from raw audio by a ConvRBM. Its cepstra stand in for MFCCs, with --filterbank."""
    from voxgauge.features.learned import LearnedCepstra
    from voxgauge.features.stored_filterbank import save_filterbank
    from voxgauge.training.convrbm import train_filterbank

    o.check_model_folder(out, overwrite)
    corpus = o.load_recordings(source, tier, pattern, run_commands)
    front_end, failures = train_filterbank(corpus, filters=filters, steps=steps, seed=seed, jobs=jobs)
    save_filterbank(front_end, out, overwrite=overwrite)
    if plot is not None:
        from voxgauge.reports.filter_plot import plot_filters

        plot_filters(cast(LearnedCepstra, front_end), plot, overwrite=overwrite)
    o.finish_writing(out, failures, overwrite)

"""`voxgauge train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from voxgauge.cli import options as o
from voxgauge.cli import train_prosody

if TYPE_CHECKING:
    from voxgauge.training.monophones import Trained

app = o.group("Train models of phones, scores, onsets, prosody and word order.")

OldModel = Annotated[str, typer.Argument(metavar="MODEL", help="A bundled model's name, or a model's folder.")]


def _save(trained: "Trained", out: Path, overwrite: bool) -> None:
    from voxgauge.model import save_model

    save_model(trained.model, out, overwrite=overwrite)
    o.finish_writing(out, trained.failures, overwrite)


@app.command()
def mono(
    source: o.Input,
    lexicon: Annotated[
        str, typer.Argument(metavar="LEXICON", help="A lexicon file, or a model whose lexicon to use.")
    ],
    out: o.NewModel,
    language: o.LanguageCode = None,
    features: o.Features = None,
    gaussians_per_state: Annotated[int, typer.Option(help="States with few frames get fewer.")] = 16,
    iterations: Annotated[int, typer.Option(help="Passes over the corpus.")] = 40,
    memory_mb: Annotated[
        int, typer.Option(min=0, help="Features past this much are read again in each pass.")
    ] = 1000,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Train three-state GMM-HMM phone models from a flat start."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.corpus.ownership import check_folder_replaceable
    from voxgauge.model import load_language
    from voxgauge.training.monophones import train_monophones

    check_folder_replaceable(out, overwrite=overwrite)
    trained = train_monophones(
        load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands),
        load_language(lexicon, code=language),
        features=o.open_features(features),
        gaussians_per_state=gaussians_per_state,
        iterations=iterations,
        memory_mb=memory_mb,
        jobs=jobs,
    )
    _save(trained, out, overwrite)


@app.command()
def scorer(
    source: o.Input,
    model: OldModel,
    out: o.NewModel,
    ratings: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Columns utt, word_index, phone_index, rating.")
    ] = None,
    top_rating: o.TopRating = 2.0,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Fit the mapping from evidence to scores. An utterance with no rating counts as said correctly."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.corpus.ownership import check_folder_replaceable
    from voxgauge.model import load_model
    from voxgauge.pronunciation.fitting import train_scorer
    from voxgauge.pronunciation.ratings import read_marks

    check_folder_replaceable(out, overwrite=overwrite, inputs=[f"{model}/model.json"])
    corpus = load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands)
    marks = read_marks(ratings) if ratings else None
    _save(train_scorer(corpus, load_model(model), ratings=marks, top_rating=top_rating, jobs=jobs), out, overwrite)


@app.command()
def join(
    model: OldModel,
    other: Annotated[
        str, typer.Argument(metavar="OTHER", help="A model of the same phones, on another bandwidth.")
    ],
    out: o.NewModel,
    overwrite: o.Overwrite = False,
) -> None:
    """Join a wide-band and a telephone-band model. Each recording then gets the one that fits it."""
    from voxgauge.corpus.ownership import check_folder_replaceable
    from voxgauge.model import load_model
    from voxgauge.training.monophones import Trained

    check_folder_replaceable(out, overwrite=overwrite, inputs=[f"{name}/model.json" for name in (model, other)])
    _save(Trained(load_model(model).with_bands_of(load_model(other)), []), out, overwrite)


@app.command()
def onsets(
    source: o.Inputs,
    out: o.ModelOut,
    model: Annotated[
        str, typer.Option(metavar="MODEL", help="The phone model that aligns the speech.")
    ] = "english",
    lexicon: o.LexiconFile = None,
    steps: Annotated[int, typer.Option(min=1, help="Each learns from 24 made-up trials.")] = 30_000,
    seed: Annotated[int, typer.Option(min=0, help="Another seed makes other trials.")] = 0,
    tier: o.Tier = None,
    jobs: o.Jobs = 0,
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Train an onset detector from clean, transcribed speech. To fit one to your marks, see chronset tune."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.corpus.ownership import check_folder_replaceable
    from voxgauge.model import load_model
    from voxgauge.onset.model import save_onset_model
    from voxgauge.onset.training import train_onsets

    check_folder_replaceable(out, overwrite=overwrite)
    corpus, aligner = load_corpus(source, tier=tier, run_commands=run_commands), load_model(model, lexicon=lexicon)
    detector, failures = train_onsets(corpus, aligner, steps=steps, seed=seed, jobs=jobs)
    save_onset_model(detector, out, overwrite=overwrite)
    o.finish_writing(out, failures, overwrite)


for _command in train_prosody.boundaries, train_prosody.modality, train_prosody.ngram:
    app.command()(_command)

"""The commands of `voxgauge train` that make emission models."""

from typing import Annotated

import typer
from voxgauge.cli import options as o

MemoryMb = Annotated[int, typer.Option(min=0, help="Features past this much are read again in each pass.")]


def mono(
    source: o.Inputs,
    lexicon: Annotated[
        str, typer.Argument(metavar="LEXICON", help="A lexicon file, or a model whose lexicon to use.")
    ],
    out: o.NewModel,
    language: o.LanguageCode = None,
    features: o.Features = None,
    gaussians_per_state: Annotated[int, typer.Option(help="States with few frames get fewer.")] = 16,
    iterations: Annotated[int, typer.Option(help="Passes over the corpus.")] = 40,
    memory_mb: MemoryMb = 700,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Train three-state GMM-HMM phone models from a flat start."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.model import load_language
    from voxgauge.training.monophones import train_monophones

    o.check_model_folder(out, overwrite)
    trained = train_monophones(
        load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands),
        load_language(lexicon, code=language),
        features=o.open_features(features),
        gaussians_per_state=gaussians_per_state,
        iterations=iterations,
        memory_mb=memory_mb,
        checkpoint=o.checkpoint_of(out),
        jobs=jobs,
    )
    o.finish_training(trained, out, overwrite)


def tri(
    source: o.Inputs,
    model: o.OldModel,
    out: o.NewModel,
    features: o.Features = None,
    leaves: Annotated[int, typer.Option(help="Tied states. A small corpus gets fewer.")] = 1000,
    gaussians: Annotated[int, typer.Option(help="In all states together.")] = 10_000,
    iterations: Annotated[int, typer.Option(help="Passes over the corpus.")] = 35,
    lda: Annotated[bool, typer.Option("--lda", help="Splice frames, and learn LDA and MLLT.")] = False,
    vtln: Annotated[bool, typer.Option("--vtln", help="Warp each speaker to one vocal tract length.")] = False,
    sat: Annotated[bool, typer.Option("--sat", help="Give each speaker an fMLLR transform.")] = False,
    memory_mb: MemoryMb = 700,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Train tied triphones on the alignments and the features of MODEL."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.training.triphones import train_triphones

    old = o.model_before(out, model, overwrite)
    trained = train_triphones(
        load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands),
        old,
        features=o.open_features(features),
        leaves=leaves,
        gaussians=gaussians,
        iterations=iterations,
        lda=lda,
        vtln=vtln,
        sat=sat,
        memory_mb=memory_mb,
        checkpoint=o.checkpoint_of(out),
        jobs=jobs,
    )
    o.finish_training(trained, out, overwrite)


def sgmm(
    source: o.Inputs,
    model: o.OldModel,
    out: o.NewModel,
    features: o.Features = None,
    gaussians: Annotated[int, typer.Option(help="Of the universal background model.")] = 128,
    substates: Annotated[int, typer.Option(help="In all states together.")] = 2500,
    iterations: Annotated[int, typer.Option(help="Passes over the corpus.")] = 8,
    memory_mb: MemoryMb = 700,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Train a subspace GMM on the states and the features of MODEL."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.training.subspace import train_sgmm

    old = o.model_before(out, model, overwrite)
    trained = train_sgmm(
        load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands),
        old,
        features=o.open_features(features),
        gaussians=gaussians,
        substates=substates,
        iterations=iterations,
        memory_mb=memory_mb,
        checkpoint=o.checkpoint_of(out),
        jobs=jobs,
    )
    o.finish_training(trained, out, overwrite)


def neural(
    source: o.Inputs,
    model: o.OldModel,
    out: o.NewModel,
    ratings: o.Ratings = None,
    top_rating: o.TopRating = 2.0,
    hold_out: Annotated[
        str | None, typer.Option(metavar="I/N", help="Leave out this fold of the speakers, for 'train scorer'.")
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="Each learns from 41 seconds of distorted speech.")] = 4000,
    width: Annotated[int, typer.Option(min=8, max=1024, help="Channels in each layer.")] = 192,
    seed: Annotated[int, typer.Option(min=0, help="Another seed makes other distortions.")] = 0,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Train a small neural emission model on the alignments of MODEL. Phones rated low are not learned from."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.corpus.ratings import read_correct
    from voxgauge.training.neural import train_neural

    old = o.model_before(out, model, overwrite)
    trained = train_neural(
        load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands),
        old,
        correct=read_correct(ratings, top_rating) if ratings else None,
        hold_out=o.parse_shard(hold_out) if hold_out else None,
        steps=steps,
        width=width,
        seed=seed,
        checkpoint=o.checkpoint_of(out),
        jobs=jobs,
    )
    o.finish_training(trained, out, overwrite)

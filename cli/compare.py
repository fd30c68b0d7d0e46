"""`voxgauge compare`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from voxgauge.cli import options as o

Pool = StrEnum("Pool", "session utterance")


def compare(
    source: o.Input,
    reference: Annotated[Path, typer.Argument(metavar="REFERENCE", help="An input of good speakers.")],
    model: Annotated[str, o.model_option("A model from 'train sgmm'.")],
    out: o.Out = None,
    pool: Annotated[Pool, typer.Option(help="Over what a phone's tries are pooled.")] = Pool.session,
    weight: Annotated[float, typer.Option(min=0, max=1, help="The posterior's share of the fused score.")] = 0.5,
    ratings: o.Ratings = None,
    top_rating: o.TopRating = 2.0,
    lexicon: o.LexiconFile = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    share: o.Share = False,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Score phones by how near their state projections lie to good speakers'. --ratings are of REFERENCE."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.corpus.ratings import read_correct
    from voxgauge.model import load_model
    from voxgauge.pronunciation.projections import COLUMNS, compare_corpus
    from voxgauge.reports.outputs import Outputs, write_results

    corpus, good = (
        load_corpus(x, tier=tier, pattern=pattern, run_commands=run_commands) for x in (source, reference)
    )
    correct = read_correct(ratings, top_rating) if ratings else None
    outcomes = compare_corpus(
        corpus,
        good,
        load_model(model, lexicon=lexicon),
        by_session=pool is Pool.session,
        correct=correct,
        weight=weight,
        jobs=jobs,
    )
    o.finish(write_results(outcomes, COLUMNS, corpus, Outputs(out or (), overwrite, share)))

"""`voxgauge adapt`."""

from enum import StrEnum
from typing import Annotated, Any, cast

import typer
from voxgauge.cli import options as o

Method = StrEnum("Method", {name: name for name in ("mllr", "map", "mllr+map", "fmllr", "vtln")})  # type: ignore[misc]


def adapt(
    source: o.Inputs,
    out: o.ModelOut,
    model: o.ModelName = "english",
    method: Annotated[Method, typer.Option(help="mllr suits a speaker, and mllr+map a task.")] = Method["mllr"],
    ratings: o.Ratings = None,
    top_rating: o.TopRating = 2.0,
    trust_transcripts: Annotated[
        bool, typer.Option("--trust-transcripts", help="Count every phone with no rating as said correctly.")
    ] = False,
    word_list: o.WordList = None,
    attempt: o.Attempt = None,
    lexicon: o.LexiconFile = None,
    accent: o.Accent = None,
    text: o.Text = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Adapt a model to a speaker or a task. Only phones that were said correctly are learned from."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.corpus.ratings import read_correct, read_starts
    from voxgauge.pronunciation.adapting import adapt_model

    if word_list is None and len(source) > 1 and o.is_word_list(source[-1]):
        source, word_list = source[:-1], source[-1]
    old, text = o.with_word_list(o.model_before(out, model, overwrite, lexicon, accent), word_list, text)
    trained = adapt_model(
        load_corpus(source, text=text, tier=tier, pattern=pattern, run_commands=run_commands),
        old,
        method=method.value,
        correct=read_correct(ratings, top_rating) if ratings else None,
        starts=read_starts(ratings) if ratings else None,
        attempt=cast(Any, attempt),
        trust_transcripts=trust_transcripts,
        jobs=jobs,
    )
    o.finish_training(trained, out, overwrite)

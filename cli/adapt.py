"""`voxgauge adapt`."""

from enum import StrEnum
from typing import Annotated, Any, cast

import typer
from voxgauge.cli import options as o
from voxgauge.cli.word_lists import inputs_and_list, with_word_list

from voxgauge.errors import UsageError

_FOR_RECOGNITION = ("si-map", "sdb-map", "bi-map")
Method = StrEnum("Method", {x: x for x in ("mllr", "map", "mllr+map", "fmllr", "vtln", *_FOR_RECOGNITION)})  # type: ignore[misc]


def adapt(
    source: o.Inputs,
    out: o.ModelOut,
    model: Annotated[str | None, o.model_option("Default: english, or english-gmm for the -map methods.")] = None,
    method: Annotated[
        Method,
        typer.Option(help="To score, mllr suits a speaker and mllr+map a task. To recognise a speaker, bi-map."),
    ] = Method["mllr"],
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
    """Adapt a model to a speaker or a task. For scoring, only phones that were said correctly are learned from."""
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.corpus.ratings import read_correct, read_starts
    from voxgauge.pronunciation.adapting import adapt_model

    source, word_list = inputs_and_list(source, word_list)
    model = model or ("english-gmm" if method in _FOR_RECOGNITION else "english")
    old, text = with_word_list(o.model_before(out, model, overwrite, lexicon, accent), word_list, text)
    corpus = load_corpus(source, text=text, tier=tier, pattern=pattern, run_commands=run_commands)
    if method in _FOR_RECOGNITION:
        from voxgauge.words.adapting import adapt_to_speaker
        from voxgauge.words.examples import with_words

        if ratings or attempt:
            raise UsageError(f"{method} learns every word as it was said.", "Leave --ratings and --attempt out.")
        return o.finish_training(
            adapt_to_speaker(with_words(corpus, source), old, method=method.value, jobs=jobs), out, overwrite
        )
    trained = adapt_model(
        corpus,
        old,
        method=method.value,
        correct=read_correct(ratings, top_rating) if ratings else None,
        starts=read_starts(ratings) if ratings else None,
        attempt=cast(Any, attempt),
        trust_transcripts=trust_transcripts,
        jobs=jobs,
    )
    return o.finish_training(trained, out, overwrite)

"""`voxgauge align`."""

from enum import StrEnum
from typing import Annotated

import typer
from voxgauge.cli import options as o


class CtmTier(StrEnum):
    words = "words"
    phones = "phones"


def align(
    source: o.Inputs,
    out: o.Out = None,
    model: o.ModelName = "english",
    encoder: o.EncoderFolder = None,
    lexicon: o.LexiconFile = None,
    accent: o.Accent = None,
    text: o.Text = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    features: o.Features = None,
    ctm_tier: Annotated[CtmTier, typer.Option(help="What a .ctm file lists.")] = CtmTier.words,
    share: o.Share = False,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    shard: o.Shard = "1/1",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Find where each word and phone of the transcript was spoken."""
    from voxgauge.alignment import COLUMNS, align_corpus
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.model import load_model
    from voxgauge.reports.outputs import Outputs, write_results

    corpus = load_corpus(source, text=text, tier=tier, pattern=pattern, run_commands=run_commands)
    corpus = o.sharded(corpus, shard)
    outcomes = align_corpus(
        corpus,
        load_model(model, lexicon=lexicon, accent=accent, encoder=encoder),
        features=o.open_features(features),
        jobs=jobs,
    )
    o.finish(write_results(outcomes, COLUMNS, corpus, Outputs(out or (), overwrite, share, ctm_tier.value)))

"""`voxgauge decode`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from voxgauge.cli import options as o

from voxgauge.errors import UsageError

if TYPE_CHECKING:
    from voxgauge.decoding import View


def decode(
    source: o.Inputs,
    lm: Annotated[Path, typer.Option("--lm", metavar="ARPA", help="The word n-gram, as from 'train ngram'.")],
    out: o.Out = None,
    model: o.ModelName = "english",
    lexicon: o.LexiconFile = None,
    nbest: Annotated[
        int, typer.Option(min=0, max=1000, metavar="N", show_default=False, help="List the N best sentences.")
    ] = 0,
    lattice: Annotated[bool, typer.Option("--lattice", help="List the word lattice.")] = False,
    prosody: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Rescore by agreement with this prosody model's boundaries."),
    ] = None,
    prosody_method: Annotated[
        o.BoundaryMethod, typer.Option(help="As the --method of 'prosody boundaries'.")
    ] = o.BoundaryMethod.learned,
    prosody_weight: Annotated[float, typer.Option(min=0, max=100, help="Beside the language model's 1.")] = 2.0,
    acoustic_scale: Annotated[float, typer.Option(min=0.01, max=1, help="Beside the language model's 1.")] = 0.15,
    word_penalty: Annotated[float, typer.Option(min=-20, max=20, help="A higher one gives fewer words.")] = 1.0,
    features: o.Features = None,
    tier: o.Segments = None,
    pattern: o.Pattern = None,
    share: o.Share = False,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    shard: o.Shard = "1/1",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Recognise words under an n-gram language model."""
    from voxgauge.decoding import COLUMNS, Weights, decode_corpus
    from voxgauge.model import load_model
    from voxgauge.reports.outputs import Outputs, write_results
    from voxgauge.search.ngram import read_arpa

    if nbest and lattice:
        raise UsageError("one table cannot hold both an N-best list and a lattice.", "Run the command twice.")
    view: View = "nbest" if nbest else "lattice" if lattice else "words"
    corpus = o.load_recordings(source, tier, pattern, run_commands)
    corpus, boundaries = o.sharded(corpus, shard), None
    if prosody is not None:
        from voxgauge.prosody.analysis import boundary_finder
        from voxgauge.prosody.model import load_prosody_model

        boundaries = boundary_finder(load_prosody_model(prosody), prosody_method)
    outcomes = decode_corpus(
        corpus,
        load_model(model, lexicon=lexicon),
        read_arpa(lm),
        view=view,
        nbest=max(nbest, 1),
        weights=Weights(acoustic_scale, word_penalty, prosody_weight),
        boundaries=boundaries,
        features=o.open_features(features),
        jobs=jobs,
    )
    o.finish(write_results(outcomes, COLUMNS[view], corpus, Outputs(out or (), overwrite, share, "words")))

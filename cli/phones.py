"""`voxgauge phones`."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from voxgauge.cli import options as o

app = o.group("Recognise phones with no transcript: best phones, confusion networks and lattices.")


class Grammar(StrEnum):
    bigram = "bigram"
    zerogram = "zerogram"


def _command(view: Any) -> Callable[..., None]:
    def recognize(
        source: o.Inputs,
        out: o.Out = None,
        model: o.ModelName = "english",
        grammar: Annotated[Grammar, typer.Option(help="Which phones may follow which.")] = Grammar.bigram,
        min_posterior: Annotated[float, typer.Option(min=1e-4, max=1, help="Leave less likely arcs out.")] = 0.01,
        plot: Annotated[Path | None, typer.Option(metavar="DIR", help="Draw each confusion network here.")] = None,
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
        from voxgauge.model import load_model
        from voxgauge.recognition import COLUMNS, recognize_phones
        from voxgauge.reports.outputs import Outputs, write_results

        corpus = o.sharded(o.load_recordings(source, tier, pattern, run_commands), shard)
        outcomes = recognize_phones(
            corpus,
            load_model(model),
            bigram=grammar is Grammar.bigram,
            view=view,
            min_posterior=min_posterior,
            features=o.open_features(features),
            jobs=jobs,
        )
        if plot is not None:
            from voxgauge.reports.network_plot import plotting_networks

            outcomes = plotting_networks(outcomes, plot, overwrite=overwrite)
        o.finish(write_results(outcomes, COLUMNS[view], corpus, Outputs(out or (), overwrite, share)))

    return recognize


app.command("recognize", help="List the best phone of each slot of the confusion network.")(_command("best"))
app.command("network", help="Export confusion networks: the rival phones of each slot.")(_command("network"))
app.command("lattice", help="Export lattices: phones with their times and exact posteriors.")(_command("lattice"))

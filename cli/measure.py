"""`voxgauge measure` and `voxgauge mcadams`."""

from pathlib import Path
from typing import Annotated

import typer
from voxgauge.cli import options as o

from voxgauge.errors import UsageError

Sets = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME",
        help="voice, modulation, lp, mfcc, cough, cry, bispectrum, wavelet, channel or wavrx.",
    ),
]


def measure(
    source: o.Inputs,
    sets: Sets = None,
    out: o.TableOut = None,
    phase_tier: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take a cough's phases from this tier of your TextGrids.")
    ] = None,
    intervals: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A folder of those TextGrids, or a table like align's.")
    ] = None,
    filterbank: o.Filterbank = None,
    model: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help="Pool the set wavrx as this trained WavRx does."),
    ] = None,
    encoder: o.EncoderName = None,
    layers: o.EncoderLayers = None,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    shard: o.Shard = "1/1",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Measure each recording, by default with the set voice. These are research measurements, and no diagnosis."""
    from voxgauge.corpus.intervals import Annotations
    from voxgauge.measures.sets import columns_of, measure_corpus, set_names, sets_named
    from voxgauge.reports.outputs import Outputs, write_results

    wavrx = None
    if "wavrx" in set_names(sets := sets or ["voice"]):
        from voxgauge.screening.storage import load_wavrx

        wavrx = load_wavrx(model, encoder=encoder, layers=layers or ())
    elif model or encoder or layers:
        raise UsageError("--model, --encoder and --layer are for the set wavrx.", "Add --set wavrx.")
    if filterbank and not {"mfcc", "cough"} & {*set_names(sets)}:
        raise UsageError("--filterbank is for the sets mfcc and cough.", "Add --set mfcc, or leave it out.")
    columns = columns_of(sets_named(sets, {"wavrx": wavrx}))
    if (intervals and not phase_tier) or (phase_tier and "cough_count" not in columns):
        raise UsageError("marks of phases need --set cough and --phase-tier.", "Add what is missing.")
    corpus = o.load_recordings(source, tier, pattern, run_commands)
    corpus = o.sharded(corpus, shard)
    outcomes = measure_corpus(
        corpus,
        sets,
        phase_tier=phase_tier,
        marks=Annotations(intervals),
        filterbank=o.open_filterbank(filterbank),
        wavrx=wavrx,
        jobs=jobs,
    )
    o.finish(write_results(outcomes, ("utt", "speaker", *columns), corpus, Outputs(out or (), overwrite)))


def mcadams(
    source: o.Inputs,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="Gets the folders audio and data.")],
    alpha: Annotated[float, typer.Option(help="Each pole's angle is raised to this power.")] = 0.8,
    tier: o.Tier = None,
    pattern: o.Pattern = None,
    jobs: o.Jobs = 0,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    run_commands: o.RunCommands = False,
) -> None:
    """Move each voice's formants by the McAdams transform. The result is NOT anonymous: it can be undone."""
    from voxgauge.copying import copy_corpus
    from voxgauge.corpus.loader import load_corpus
    from voxgauge.features import mcadams as transform

    transform.check_alpha(alpha)
    corpus = load_corpus(source, tier=tier, pattern=pattern, run_commands=run_commands)
    failures = copy_corpus(
        corpus, out, lambda _, audio: transform.mcadams(audio, alpha), jobs=jobs, overwrite=overwrite
    )
    news = "Wrote %s. These voices can still be identified, and the data folder keeps their names."
    o.finish_writing(out, failures, overwrite, news)
